#include "models/dropping.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"

namespace sluice {
namespace {

// Fine-tunes keep the heads of the model that they came from, so its shape identifies them.
struct Measured {
  size_t layers;
  size_t width;
  size_t vocabulary;
  size_t context;
  std::array<size_t, 2> drop_layers;
  double keep_mass;
};

constexpr Measured measured[] = {
    {30, 576, 49152, 8192, {7, 17}, 0.7},  // SmolLM2-135M
    {32, 960, 49152, 8192, {9, 17}, 0.7},  // SmolLM2-360M
};

}  // namespace

std::vector<size_t> full_layers(const Graph& graph) {
  size_t end = graph.layers.size();
  for (const Node& node : graph.nodes) {
    if (borrows(node)) end = std::min(end, *node.layer + 1);
  }
  std::vector<size_t> layers;
  for (size_t i = 0; i < end; ++i) {
    const Layer& layer = graph.layers[i];
    if (layer.attends_to_all() && !layer.cache.looks_ahead && !layer.index) layers.push_back(i);
  }
  return layers;
}

void set_dropping(Graph& graph, const Dropping& dropping) {
  for (const Measured& model : measured) {
    if (model.layers != full_layers(graph).size() || model.width != graph.residual_width() ||
        model.vocabulary != graph.vocabulary() || model.context != graph.trained_context)
      continue;
    graph.drop_layers.assign(model.drop_layers.begin(), model.drop_layers.end());
    graph.keep_mass = model.keep_mass;
    graph.has_measured_dropping = true;
    return;
  }
  graph.keep_mass = dropping.keep_mass;
  std::vector<size_t> candidates = full_layers(graph);
  // The last layer attends only for the last row, so there is nothing to save there.
  std::erase(candidates, graph.layers.size() - 1);
  for (const size_t layer : candidates) {
    const bool is_due =
        graph.drop_layers.empty()
            ? layer + 1 >= dropping.first_depth * graph.layers.size() || layer == candidates.back()
            : layer >= graph.drop_layers.back() + dropping.spacing;
    if (is_due) graph.drop_layers.push_back(layer);
  }
}

void set_drop_layers(Graph& graph, std::span<const size_t> layers) {
  const std::vector<size_t> allowed = full_layers(graph);
  if (allowed.empty())
    fail("This model has no layer that attends to the whole prompt. Leave out --drop-layers.");
  for (const size_t layer : layers) {
    if (std::ranges::binary_search(allowed, layer)) continue;
    fail("--drop-layers cannot have {}. The layers that attend to the whole prompt{} are {}.",
         layer, graph.borrowing_layers > 0 ? " before any shares its cache" : "",
         allowed.size() == graph.layers.size() ? fmt::format("0 to {}", allowed.back())
                                               : fmt::to_string(fmt::join(allowed, ", ")));
  }
  const std::set<size_t> rising(layers.begin(), layers.end());
  graph.drop_layers.assign(rising.begin(), rising.end());
}

}  // namespace sluice
