#pragma once

#include "graph/graph.h"

namespace sluice::cuda {

// Fails, naming the op, for a graph that the executor has no kernels for.
void check_support(const Graph& graph);

}  // namespace sluice::cuda
