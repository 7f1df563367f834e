#include "graph/graph.h"

#include <algorithm>

#include "base/error.h"
#include "base/math.h"

namespace sluice {

void Rotary::write_turns(size_t position, float* turns) const {
  const auto rounded = static_cast<float>(position - position % position_unit);
  for (size_t i = 0; i < frequencies.size(); ++i) {
    const SineCosine turn = sine_cosine(rounded * frequencies[i]);
    turns[i] = static_cast<float>(turn.cosine) * scale;
    turns[frequencies.size() + i] = static_cast<float>(turn.sine) * scale;
  }
}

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

size_t Graph::dense_slots() const {
  size_t slots = answers_elsewhere ? 0 : SIZE_MAX;
  for (const Node& node : nodes) {
    const auto* op = std::get_if<Pick>(&node.op);
    if (op && !op->in_prompts) slots = std::min(slots, op->threshold ? 0 : op->budget);
  }
  return slots;
}

size_t rotary_id(Graph& graph, const Rotary& rotary) {
  const size_t id = std::ranges::find(graph.rotaries, rotary) - graph.rotaries.begin();
  if (id == graph.rotaries.size()) graph.rotaries.push_back(rotary);
  return id;
}

Graph with_every_expert(Graph graph) {
  for (Node& node : graph.nodes) {
    auto* op = std::get_if<Experts>(&node.op);
    if (!op) continue;
    const size_t experts = graph.weights[op->gate(0)].copies;
    op->second_expert = graph.weights.size();
    const WeightId end = op->first_weight + op->weights_each();
    for (WeightId id = op->first_weight; id < end; ++id) graph.weights[id].copies = 1;
    for (size_t expert = 1; expert < experts; ++expert) {
      for (WeightId id = op->first_weight; id < end; ++id) {
        Weight weight = graph.weights[id];
        weight.name.replace(weight.name.rfind(".0."), 3, fmt::format(".{}.", expert));
        graph.weights.push_back(std::move(weight));
      }
    }
  }
  return graph;
}

}  // namespace sluice
