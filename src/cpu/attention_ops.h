#pragma once

#include <map>

#include "cpu/frame.h"
#include "cpu/page_index.h"
#include "cpu/weights.h"
#include "memory/profile.h"
#include "runtime/index_mirror.h"

namespace sluice::cpu {

// The ops that use a layer's slots and its index, on the frame's rows.
class AttentionOps {
 public:
  AttentionOps(const Graph& graph, const ExecutorSettings& settings, const Weights& weights,
               const Frame& frame, Cache& cache, const Kernels& kernels, ThreadPool& pool);

  void begin_step(const Batch& batch);
  void apply(const StoreKv&, NodeId id);
  void apply(const BoundKeys&, NodeId id);
  void apply(const PoolPage&, NodeId id);
  void apply(const StoreIndex&, NodeId id);
  void apply(const Pick& op, NodeId id);
  void apply(const Attention& op, NodeId id);

  // As Executor::fill_page(), for a layer with slots.
  void fill_page(size_t layer, PageId page, std::span<const float> slots);

  // Its bytes have been replaced.
  void touch(PageId page) {
    if (mirror_) mirror_->touch(page);
  }

  // Of this step, and so in the batch's order.
  std::map<const RowGroup*, std::vector<float>> shares;
  std::map<const RowGroup*, std::vector<float>> glimpses;

 private:
  size_t layer_of(NodeId id) const { return graph_.nodes[id].layer.value(); }
  const PageIndex& index_of(NodeId id) const { return indices_.at(layer_of(id)); }
  const float* input(NodeId id, size_t index, const Row& row) const {
    return frame_.input(graph_.nodes[id], index, row);
  }

  const Graph& graph_;
  const Weights& weights_;
  const Frame& frame_;
  Cache& cache_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  Profile* profile_;
  std::optional<IndexMirror> mirror_;
  size_t glimpsed_layer_ = 0;
  std::map<size_t, PageIndex> indices_;  // by layer
  std::map<size_t, Picks> picks_;        // by row of the batch, from a Pick to its Attention
};

}  // namespace sluice::cpu
