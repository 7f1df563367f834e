#pragma once

#include "plan/cost.h"

namespace sluice::plan {

// Between any two ranks, and as fast in both directions at once.
struct Link {
  double rate = 1e9 / 8;  // bytes a second
  double latency = 100e-6;

  // Of the bytes that the busiest rank sends or receives in one exchange.
  Cost cost(double bytes) const;

  // Rank 0 sends each step's rows to the others, with the pages of so many tokens.
  Cost batch_cost(const Graph& graph, size_t ranks, size_t rows, size_t cached_tokens) const;
  Cost logits_cost(const Graph& graph, size_t ranks, size_t rows) const;
};

}  // namespace sluice::plan
