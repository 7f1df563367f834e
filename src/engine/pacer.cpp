#include "engine/pacer.h"

#include <algorithm>

namespace sluice {

RowCost::RowCost(const Graph& graph) {
  // Attention is done in floats, and the products mostly in bytes.
  constexpr double attention_penalty = 3;
  double products = 1;
  for (const Weight& weight : graph.weights) {
    if (weight.layer && weight.is_matrix()) products += weight.rows * weight.columns;
  }
  for (const Node& node : graph.nodes) {
    if (!std::holds_alternative<Attention>(node.op)) continue;
    attention_.emplace_back(graph.layers[*node.layer].cache,
                            attention_penalty * 2 * node.width / products);
  }
  if (!graph.nodes.empty()) logits_ = graph.vocabulary() * graph.residual_width() / products;
}

double RowCost::at(size_t slot) const {
  double cost = 1;
  for (const auto& [shape, per_slot] : attention_)
    cost += per_slot * (slot - shape.first_visible(slot));
  return cost;
}

// A slow step is believed at once, and a fast one by degrees.
void Pacer::observe(double work, double seconds) {
  const double latest = seconds / work;
  seconds_per_work_ = std::max(latest, 0.3 * latest + 0.7 * seconds_per_work_.value_or(latest));
}

}  // namespace sluice
