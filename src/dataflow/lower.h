#pragma once

#include "dataflow/design.h"

namespace sluice::dataflow {

// The head and the embedding become q8_0, the finest format that has hardware.
Graph with_hardware_formats(Graph graph);

// A kernel for each op, with the fewest lanes. It refuses by name what has no hardware.
Design lower(const Graph& graph, size_t context);

}  // namespace sluice::dataflow
