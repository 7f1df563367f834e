#pragma once

#include <map>

#include "cuda/script.h"
#include "runtime/demand.h"
#include "runtime/footprint.h"

namespace sluice::cuda {

// The nodes' values on the GPU, and the rows that the current node computes.
class Frame {
 public:
  Frame(const Graph& graph, size_t max_rows, Gpu& gpu, Script& script);

  // Selects every row. The batch must outlive the step.
  void begin(const Batch& batch);
  void select(NodeId node) { demand_->list_rows(*batch_, node, rows_); }
  const std::vector<BatchRow>& rows() const { return rows_; }

  // Their places in the batch, and then no_row up to a whole block of a tall product.
  const uint32_t* places();

  // The logits are a result, of which only the wanted rows have any.
  float* at(NodeId node) const {
    return node == graph_.logits() ? logits_
                                   : reinterpret_cast<float*>(buffers_[plan_.of_node[node]].get());
  }
  float* at(NodeId node, const BatchRow& row) const {
    return at(node) + row.in_batch * graph_.nodes[node].width;
  }
  float* input(NodeId node, size_t index) const { return at(graph_.nodes[node].inputs[index]); }

  // After the step.
  std::span<const float> logits() const { return script_.fetched(logits_, logit_count_); }

  // Rows, by blocks of values.
  Grid grid_over(size_t width) const {
    return {rows_.size(), ceil_div(width, Script::usual_threads)};
  }

 private:
  const Graph& graph_;
  size_t max_rows_;
  Script& script_;
  ValueBuffers plan_;
  std::vector<Memory> buffers_;
  float* logits_ = nullptr;
  size_t logit_count_ = 0;
  const Batch* batch_ = nullptr;
  std::optional<Demand> demand_;
  std::vector<BatchRow> rows_;
  std::map<std::vector<uint32_t>, const uint32_t*> places_;
};

}  // namespace sluice::cuda
