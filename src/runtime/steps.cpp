#include "runtime/steps.h"

namespace sluice {
namespace {

template <class Kind>
bool is(const Graph& graph, NodeId id) {
  return id < graph.nodes.size() && std::holds_alternative<Kind>(graph.nodes[id].op);
}

FusedLinear fuse_linear(const Graph& graph, NodeId id, const std::vector<size_t>& readers) {
  const auto inputs = [&](NodeId node) -> const auto& { return graph.nodes[node].inputs; };
  if (readers[id] == 1 && is<Add>(graph, id + 1) && inputs(id + 1)[1] == id) {
    return {.linear = id, .output = id + 1, .residual = inputs(id + 1)[0]};
  }
  if (readers[id] == 1 && is<Linear>(graph, id + 1) && readers[id + 1] == 1 &&
      inputs(id + 1) == inputs(id) && is<Gate>(graph, id + 2) &&
      inputs(id + 2) == std::vector{id, id + 1}) {
    return {.linear = id + 1, .output = id + 2, .gate = id};
  }
  return {.linear = id, .output = id};
}

}  // namespace

std::vector<FusedStep> fuse(const Graph& graph) {
  std::vector<size_t> readers(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId input : node.inputs) ++readers[input];
  }
  std::vector<FusedStep> steps;
  for (NodeId id = 0; id < graph.nodes.size(); id = steps.back().last + 1) {
    if (!is<Linear>(graph, id)) {
      steps.push_back({id});
      continue;
    }
    const FusedLinear product = fuse_linear(graph, id, readers);
    const bool joins = product.output == id && is<Linear>(graph, id - 1) &&
                       graph.nodes[id - 1].inputs == graph.nodes[id].inputs &&
                       graph.nodes[id - 1].step == graph.nodes[id].step;
    if (!joins) steps.emplace_back();
    steps.back().last = product.output;
    steps.back().products.push_back(product);
  }
  return steps;
}

}  // namespace sluice
