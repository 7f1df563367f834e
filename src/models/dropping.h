#pragma once

#include <span>

#include "graph/graph.h"

namespace sluice {

// A family's defaults for sparse prefill.
struct Dropping {
  double first_depth;  // the share of the layers that every token passes
  size_t spacing;      // the fewest layers from one drop layer to the next
  double keep_mass;
};

// Those that attend to the whole prompt, up to the first that lends its cache: a row that waits at
// a later one has lost its place in the lender.
std::vector<size_t> full_layers(const Graph& graph);

// The family's, unless better ones have been measured for this very model.
void set_dropping(Graph& graph, const Dropping& dropping);

// Fails unless each of the layers attends to all.
void set_drop_layers(Graph& graph, std::span<const size_t> layers);

}  // namespace sluice
