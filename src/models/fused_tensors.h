#pragma once

#include "formats/checkpoint.h"
#include "graph/graph.h"

namespace sluice {

// Where a file stores several of the graph's weights as one tensor, gives each its own name and
// shape: a layer's experts, and the projections of Qwen3-Next and Qwen3.5. A tensor whose shape
// does not fit is left for check_tensors() to report.
Tensors with_fused_tensors_split(Tensors tensors, const Graph& graph);

}  // namespace sluice
