#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace sluice {

// A Linear node with the neighbours that its kernel can take in, and that nothing else reads.
struct FusedLinear {
  NodeId linear;
  NodeId output;
  std::optional<NodeId> gate;      // another Linear; `output` is then their Gate
  std::optional<NodeId> residual;  // `output` is then the Add of this and the product
};

// The nodes up to `last` that no earlier step ran: one node, or products that share an input.
struct FusedStep {
  NodeId last;
  std::vector<FusedLinear> products;
};

std::vector<FusedStep> fuse(const Graph& graph);

}  // namespace sluice
