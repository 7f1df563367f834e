#pragma once

#include <span>

#include "base/buffer.h"
#include "cpu/for_rows.h"
#include "runtime/demand.h"
#include "runtime/footprint.h"

namespace sluice::cpu {

using Row = BatchRow;

// The nodes' values during a step, and the rows that the current node computes.
class Frame {
 public:
  Frame(const Graph& graph, size_t max_rows, ThreadPool& pool);

  // Selects every row. The batch must outlive the step.
  void begin(const Batch& batch);
  void select(NodeId node);
  const std::vector<Row>& rows() const { return rows_; }

  template <class Body>
  void each_row(const Body& body) const {
    for_rows(pool_, rows_.size(), [&](size_t i) { body(rows_[i]); });
  }

  float* at(NodeId node, const Row& row) const {
    return buffers_[plan_.of_node[node]].floats() +
           row.in_batch * row_stride(graph_.nodes[node].width);
  }
  float* input(const Node& node, size_t index, const Row& row) const {
    return at(node.inputs[index], row);
  }

  // Logits are the exception: only the wanted rows have any, and those lie together.
  float* out(NodeId node, const Row& row) const {
    if (node != graph_.logits()) return at(node, row);
    return logits_.floats() + (&row - rows_.data()) * graph_.vocabulary();
  }
  std::span<const float> logits() const { return {logits_.floats(), logit_count_}; }

 private:
  // Rows a power of two apart would compete for the same sets of the processor's caches.
  static size_t row_stride(size_t width) { return round_up(width, panel_rows) + panel_rows; }

  const Graph& graph_;
  size_t max_rows_;
  ThreadPool& pool_;
  ValueBuffers plan_;
  std::vector<Buffer> buffers_;
  Buffer logits_;
  size_t logit_count_ = 0;
  const Batch* batch_ = nullptr;
  std::optional<Demand> demand_;
  std::vector<Row> rows_;
};

}  // namespace sluice::cpu
