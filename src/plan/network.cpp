#include "plan/network.h"

#include "runtime/batch.h"

namespace sluice::plan {
namespace {

// EdgeProfiler's.
constexpr double efficiency = 0.8;

}  // namespace

Cost Link::cost(double bytes) const {
  Cost cost;
  cost.seconds(Cause::network) = latency + bytes / (efficiency * rate);
  return cost;
}

Cost Link::batch_cost(const Graph& graph, size_t ranks, size_t rows, size_t cached_tokens) const {
  const size_t numbers = graph.layers.size() * (rows + cached_tokens / page_slots);
  return cost((ranks - 1) * numbers * sizeof(PageId));
}

Cost Link::logits_cost(const Graph& graph, size_t ranks, size_t rows) const {
  return cost((1 - 1.0 / ranks) * rows * graph.vocabulary() * sizeof(float));
}

}  // namespace sluice::plan
