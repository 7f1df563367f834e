#include "runtime/footprint.h"

#include <algorithm>
#include <numeric>

#include "base/sizes.h"

namespace sluice {

size_t weight_bytes(const Weight& weight) {
  return round_up(weight.rows, panel_rows) * row_bytes(weight.format, weight.columns);
}

size_t weight_bytes(const Graph& graph) {
  size_t total = 0;
  for (const Weight& weight : graph.weights) total += weight_bytes(weight);
  return total;
}

size_t padded_head_dim(Format kv, size_t head_dim) {
  return round_up(head_dim, std::max(panel_rows, traits(kv).block_values));
}

size_t page_head_bytes(Format kv, size_t head_dim) {
  return page_slots * row_bytes(kv, padded_head_dim(kv, head_dim));
}

PageLayout::PageLayout(const Graph& graph, Format kv) {
  const size_t residual_bytes = graph.residual_width() * sizeof(float);
  bytes = round_up(residual_bytes, 64);
  for (const Layer& layer : graph.layers) {
    bytes = std::max(bytes, 2 * layer.cache.heads * page_head_bytes(kv, layer.cache.head_dim));
  }
  held_rows = bytes / residual_bytes;
}

size_t sequence_pages(const Graph& graph, size_t context, size_t chunk) {
  size_t total = 0;
  for (const Layer& layer : graph.layers) {
    // The slots that a step sees may start anywhere in a page.
    const size_t seen = layer.cache.window.value_or(context) + chunk - 1;
    total += std::min(ceil_div(context, page_slots), ceil_div(seen, page_slots) + 1);
  }
  return total;
}

ValueBuffers::ValueBuffers(const Graph& graph) : of_node(graph.logits()) {
  std::vector<NodeId> last_use(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (const NodeId input : graph.nodes[id].inputs) last_use[input] = id;
  }
  std::vector<NodeId> busy_until;
  for (NodeId id = 0; id < graph.logits(); ++id) {
    size_t buffer = 0;
    while (buffer < widths.size() &&
           (widths[buffer] != graph.nodes[id].width || busy_until[buffer] >= id)) {
      ++buffer;
    }
    if (buffer == widths.size()) {
      widths.push_back(graph.nodes[id].width);
      busy_until.push_back(0);
    }
    of_node[id] = buffer;
    busy_until[buffer] = last_use[id];
  }
}

size_t scratch_bytes(const Graph& graph, size_t rows) {
  const std::vector<size_t> widths = ValueBuffers(graph).widths;
  // The widest row is counted again for its quantised copy.
  const size_t row = std::reduce(widths.begin(), widths.end()) + std::ranges::max(widths);
  return (rows * row + graph.vocabulary()) * sizeof(float);
}

}  // namespace sluice
