#pragma once

#include <memory>

#include "engine/prefill.h"
#include "engine/selection.h"
#include "engine/sequence.h"
#include "engine/stretch.h"

namespace sluice {

// Takes a sparse prompt from its first drop layer to the end. At each drop layer the last rows
// score the blocks, and then the survivors run to the next. The lead has been through every layer,
// and takes no part but to be attended to.
class Stages {
 public:
  // The sequence holds every later row at the first drop layer.
  Stages(const Graph& graph, PagePool& pool, Sequence& sequence, const SparsePrompt& prompt);
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;
  ~Stages() { keep_pages(0); }

  bool is_done() const { return drop_layers_.empty(); }
  Stretch next() const;
  size_t pages_for(size_t rows) const;
  RowGroup take(size_t rows);

  // After the rows were run. Scoring rows take theirs from the front of `shares`.
  void finish(std::span<const float>& shares);

  // The layers that the prompt has been through.
  double depth() const;

  // Complete once the last drop layer has selected.
  const std::shared_ptr<Survival>& survival() const { return survival_; }

 private:
  struct Row {
    uint32_t position;
    uint32_t slot;  // in the drop layer
    HeldRow place;
  };

  size_t layer() const { return drop_layers_.front(); }
  bool is_last() const { return drop_layers_.size() == 1; }
  LayerRange later_layers() const;
  size_t pages_to_hold(size_t rows) const;
  void begin_scoring();
  void select();
  void keep_pages(size_t count);

  const Graph& graph_;
  PagePool& pool_;
  Sequence& sequence_;
  std::span<const size_t> drop_layers_;  // from the current one on
  const SparsePrompt& prompt_;
  std::vector<Row> live_;
  size_t next_ = 0;                    // of `live_`
  size_t running_ = 0;                 // rows that were taken and are not finished
  std::optional<BlockMasses> masses_;  // while scoring
  std::vector<PageId> pages_;          // for the survivors between two drop layers
  std::shared_ptr<Survival> survival_;
};

}  // namespace sluice
