#include "engine/pacer.h"

#include <algorithm>

namespace sluice {

RowCost::RowCost(const Graph& graph) {
  // Attention is done in floats, and the products mostly in bytes.
  constexpr double float_penalty = 3;
  for (const Layer& layer : graph.layers) layers_.push_back({layer.cache});
  const auto size = [&](WeightId id) { return graph.weights[id].rows * graph.weights[id].columns; };
  for (const Node& node : graph.nodes) {
    if (!node.layer) continue;
    LayerCost& cost = layers_[*node.layer];
    if (const auto* op = std::get_if<Linear>(&node.op)) cost.fixed += size(op->weight);
    if (const auto* op = std::get_if<Experts>(&node.op))
      cost.fixed += 3 * op->active * size(op->up(0));
    if (std::holds_alternative<DeltaRule>(node.op))
      cost.fixed += float_penalty * 4 * node.width * graph.layers[*node.layer].recurrent->key_dim;
    if (std::holds_alternative<Attention>(node.op)) cost.a_slot = float_penalty * 2 * node.width;
  }
  const double unit = at(0, {0, layers_.size()});
  for (LayerCost& cost : layers_) {
    cost.fixed /= unit;
    cost.a_slot /= unit;
  }
  if (!graph.nodes.empty()) logits_ = graph.vocabulary() * graph.residual_width() / unit;
}

double RowCost::at(size_t slot, LayerRange layers) const {
  double cost = 0;
  for (size_t i = layers.begin; i < layers.end; ++i)
    cost += layers_[i].fixed + layers_[i].a_slot * (slot - layers_[i].shape.first_visible(slot));
  return cost;
}

double RowCost::of_row(const Stretch& stretch, size_t row) const {
  const size_t next = stretch.layers.begin;
  return at(stretch.first_slot + row, stretch.layers) +
         (stretch.entry_slots > 0 ? at(stretch.entry_slots, {next - 1, next}) : 0);
}

double RowCost::of_slots(size_t begin, size_t end, LayerRange layers) const {
  return begin < end ? (end - begin) * at((begin + end) / 2, layers) : 0;
}

// A slow step is believed at once, and a fast one by degrees.
void Pacer::observe(double work, double seconds) {
  const double latest = seconds / work;
  seconds_per_work_ = std::max(latest, 0.3 * latest + 0.7 * seconds_per_work_.value_or(latest));
}

}  // namespace sluice
