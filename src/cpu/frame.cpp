#include "cpu/frame.h"

namespace sluice::cpu {

Frame::Frame(const Graph& graph, size_t max_rows, ThreadPool& pool)
    : graph_(graph), max_rows_(max_rows), pool_(pool), plan_(graph) {
  for (const size_t width : plan_.widths)
    buffers_.emplace_back(max_rows * row_stride(width) * sizeof(float));
}

void Frame::begin(const Batch& batch) {
  batch_ = &batch;
  demand_.emplace(graph_, batch);
  rows_ = every_row(batch);
  logit_count_ = 0;
  for (const RowGroup& group : batch.groups) logit_count_ += group.logit_rows * graph_.vocabulary();
  invariant(rows_.size() <= max_rows_, "a batch has too many rows");
  logits_.reserve(logit_count_ * sizeof(float));
}

void Frame::select(NodeId node) { demand_->list_rows(*batch_, node, rows_); }

}  // namespace sluice::cpu
