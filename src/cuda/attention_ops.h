#pragma once

#include "cuda/cache.h"
#include "cuda/frame.h"

namespace sluice::cuda {

// Writes the launches of the ops that use a layer's slots and its index, for the frame's rows.
class AttentionOps {
 public:
  // A result, for one group.
  struct Report {
    const float* values;
    size_t count;
    size_t heads;
  };

  AttentionOps(const Graph& graph, Gpu& gpu, Cache& cache, Frame& frame, Script& script);

  void begin_step();
  void apply(const StoreKv&, NodeId id);
  void apply(const BoundKeys&, NodeId id);
  void apply(const Pick& op, NodeId id);
  void apply(const Attention& op, NodeId id);

  // The group's pages in that layer, on the GPU.
  const uint32_t* pages_of(const RowGroup& group, size_t layer);

  // Of this step, and so in the batch's order. A glimpse has each head apart.
  std::map<const RowGroup*, Report> shares;
  std::map<const RowGroup*, Report> glimpses;

 private:
  size_t layer_of(NodeId id) const { return graph_.nodes[id].layer.value(); }
  const CachedRow* cached(std::span<const BatchRow> rows, size_t layer);
  Queries queries(std::span<const BatchRow> rows, NodeId id);
  void attend(std::span<const BatchRow> rows, NodeId id);
  Report weigh(std::span<const BatchRow> rows, NodeId id, size_t unit_slots, size_t units);
  void pick_elsewhere(const BatchRow& row, NodeId id);

  const Graph& graph_;
  Gpu& gpu_;
  Cache& cache_;
  Frame& frame_;
  Script& script_;
  size_t glimpsed_layer_ = 0;
  std::map<std::pair<const RowGroup*, size_t>, const uint32_t*> tables_;
  std::map<size_t, uint32_t*> picks_;  // by row of the batch, from a Pick to its Attention
  uint32_t picked_ = 0;                // strips, for each head of those
};

}  // namespace sluice::cuda
