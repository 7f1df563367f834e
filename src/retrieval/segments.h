#pragma once

#include "formats/config.h"
#include "memory/selector.h"
#include "plan/pipelines.h"
#include "retrieval/method.h"
#include "retrieval/segment_store.h"
#include "runtime/weight_source.h"

namespace sluice {

// Reads a prompt of any length a segment at a time, and keeps one embedding of each. The formulas
// are in docs/memory.md.
class SegmentMemory {
 public:
  SegmentMemory(const Config& config, const Graph& graph);

  const std::vector<Weight>& weights() const { return weights_; }
  void load(const WeightSource& source);

  // The most of a prompt that is in the context at once.
  size_t window() const { return length_ + overlap_ + 2; }

  plan::SegmentSizes sizes() const {
    return {length_, summary_length_, capacity_, top_k_, key_width_};
  }

  // With a selector, that picks the memories to recall.
  void answer(Request request, Session& session, EntrySelector* selector) const;

 private:
  using Vector = std::vector<float>;

  Vector projected(const Vector& matrix, const Vector& x, Timed& timed) const;
  Vector recall(const SegmentStore& memories, std::span<const Token> segment,
                Session& session) const;

  size_t length_;
  size_t overlap_;
  size_t summary_length_;
  size_t capacity_;
  size_t top_k_;
  size_t key_width_;
  bool in_floats_;
  std::vector<Weight> weights_;
  Vector marker_;
  Vector query_matrix_;
  Vector key_matrix_;
};

}  // namespace sluice
