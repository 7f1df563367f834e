#include "plan/edgeprofiler.h"

#include <algorithm>
#include <cmath>

namespace sluice::plan {
namespace {

constexpr Hardware::Peaks efficiency = {
    .compute = 0.7, .bandwidth = 0.6, .storage = 0.8, .link = 0.7, .network = 0.8};
constexpr double joules_a_flop = 1e-12;
constexpr double joules_a_byte = 1e-9;
constexpr double usual_network = 1e8;

// What the first layer's feed-forward part takes back to the residual stream.
size_t feed_forward_width(const Graph& graph) {
  size_t width = 0;
  for (const Node& node : graph.nodes) {
    if (node.layer != 0) continue;
    if (const auto* op = std::get_if<Experts>(&node.op))
      return op->active * graph.weights[op->up(0)].rows;
    if (const auto* op = std::get_if<Linear>(&node.op)) width = graph.weights[op->weight].columns;
  }
  return width;
}

// The paper knows 4, 2, 1 and half a byte, and no block scales.
double element_bytes(const Graph& graph) {
  const auto first = std::ranges::find_if(graph.weights, [](const Weight& weight) {
    return weight.layer && weight.is_matrix() && !weight.stays_f32;
  });
  const FormatTraits& format = traits(first->format);
  return std::exp2(
      std::floor(std::log2(static_cast<double>(format.block_bytes) / format.block_values)));
}

// Those that its factors would bring back to the sustained rates.
Hardware::Peaks implied_peaks(const Hardware& hardware) {
  return {hardware.compute[Format::f16] / efficiency.compute,
          hardware.bandwidth / efficiency.bandwidth, hardware.storage / efficiency.storage,
          hardware.link / efficiency.link, usual_network};
}

}  // namespace

PaperEstimate edgeprofiler(const Graph& graph, const Hardware& hardware, size_t sequence) {
  const double layers = graph.depth();
  const double width = graph.residual_width();
  const double hidden = feed_forward_width(graph);
  const double element = element_bytes(graph);
  const Hardware::Peaks peaks = hardware.peaks.value_or(implied_peaks(hardware));

  const double parameters =
      4 * layers * width * width + 2 * layers * width * hidden + 2 * width * graph.vocabulary();
  const double flops = layers * width * (8 * width + 4.0 * sequence + 4 * hidden + 9);
  const double weights = parameters * element;
  const double activations = sequence * width * element;
  const double cache = 2 * layers * activations;
  const double memory = weights + activations + cache;
  return {.parameters = parameters,
          .flops = flops,
          .weight_bytes = weights,
          .kv_bytes = cache,
          .memory_bytes = memory,
          .compute = flops / (efficiency.compute * peaks.compute),
          .memory = memory / (efficiency.bandwidth * peaks.bandwidth),
          .storage = weights / (efficiency.storage * peaks.storage),
          .link = weights / (efficiency.link * peaks.link),
          .network = activations / (efficiency.network * peaks.network),
          .joules = flops * joules_a_flop + memory * joules_a_byte};
}

}  // namespace sluice::plan
