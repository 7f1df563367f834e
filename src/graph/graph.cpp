#include "graph/graph.h"

#include <algorithm>

#include "base/error.h"

namespace sluice {

NodeId Graph::residual_at(NodeId cut) const {
  const auto layer = std::ranges::find_if(layers, [&](const Layer& candidate) {
    return candidate.begin == cut || candidate.after_store == cut;
  });
  invariant(layer != layers.end(), "rows enter or leave the graph where it cannot be cut");
  return layer->input;
}

std::optional<size_t> Graph::position_limit() const {
  for (const Node& node : nodes) {
    if (const auto* op = std::get_if<EmbedPosition>(&node.op)) return weights[op->table].rows;
  }
  return std::nullopt;
}

}  // namespace sluice
