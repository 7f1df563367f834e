#include "runtime/footprint.h"

#include <algorithm>
#include <numeric>

namespace sluice {

size_t weight_bytes(const Weight& weight) {
  return weight.copies * round_up(weight.rows, panel_rows) *
         row_bytes(weight.format, weight.columns);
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

StatePieces::StatePieces(const RecurrentShape& shape)
    : matrices{shape.value_heads * ceil_div(shape.value_dim, piece_columns),
               shape.key_dim * piece_columns * sizeof(float)},
      histories{ceil_div(shape.channels(), piece_channels),
                (shape.taps - 1) * piece_channels * sizeof(float)} {
  if (shape.hidden == 0) return;
  matrices = {2 * FastWeights::matrices * shape.value_heads,
              round_up(shape.key_dim * shape.hidden * sizeof(float), 64)};
  histories = {0, 1};
}

IndexLayout::IndexLayout(const Graph& graph, size_t layer, Format kv) {
  const KvShape& cache = graph.layers[layer].cache;
  const IndexShape& index = graph.layers[layer].index.value();
  entries = page_slots / index.entry_slots;
  entry_bytes = round_up(index.width * (graph.scores_in_floats() ? sizeof(float) : 1), 64);
  entries_offset = 2 * cache.heads * page_head_bytes(kv, cache.head_dim);
  steps_offset = entries_offset + index.heads * entries * entry_bytes;
  pooled_offset = steps_offset + index.heads * entries * sizeof(float);
  end = round_up(pooled_offset + index.pooled * sizeof(float), 64);
}

void PageLayout::cover(const PageLayout& other) {
  bytes = std::max(bytes, other.bytes);
  held_rows = std::min(held_rows, other.held_rows);
  state_pages = std::max(state_pages, other.state_pages);
}

PageLayout page_layout(const Graph& graph, Format kv) {
  const size_t residual_bytes = graph.residual_width() * sizeof(float);
  size_t bytes = round_up(residual_bytes, 64);
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    const Layer& layer = graph.layers[i];
    if (layer.index) bytes = std::max(bytes, IndexLayout(graph, i, kv).end);
    bytes = std::max(bytes, 2 * layer.cache.heads * page_head_bytes(kv, layer.cache.head_dim));
    if (!layer.recurrent) continue;
    const StatePieces pieces(*layer.recurrent);
    bytes = std::max({bytes, pieces.matrices.bytes, pieces.histories.bytes});
  }
  PageLayout layout{bytes, bytes / residual_bytes};
  for (const Layer& layer : graph.layers) {
    if (!layer.recurrent) continue;
    const StatePieces pieces(*layer.recurrent);
    layout.state_pages =
        std::max(layout.state_pages, pieces.matrices.pages(bytes) + pieces.histories.pages(bytes));
  }
  return layout;
}

size_t pages_a_block(const Graph& graph) {
  const auto has_slots = [](const Layer& layer) { return !layer.recurrent; };
  return std::max<size_t>(1, std::ranges::count_if(graph.layers, has_slots));
}

size_t sequence_pages(const Graph& graph, const PageLayout& layout, size_t context, size_t chunk) {
  size_t total = 0;
  for (const Layer& layer : graph.layers) {
    // The slots that a step sees may start anywhere in a page.
    const size_t seen = layer.cache.window.value_or(context) + chunk - 1;
    total += layer.recurrent
                 ? layout.state_pages
                 : std::min(ceil_div(context, page_slots), ceil_div(seen, page_slots) + 1);
  }
  return total;
}

// Every row after the first stage, and then the survivors after the second.
size_t staging_pages(const PageLayout& layout, size_t tokens) {
  return 2 * layout.held_pages_a_block() * ceil_div(tokens, page_slots);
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
  size_t row = std::reduce(widths.begin(), widths.end()) + std::ranges::max(widths);
  size_t for_experts = 0;
  size_t for_gathering = 0;
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Experts>(&node.op)) {
      for_experts = std::max(for_experts, op->active * (graph.weights[op->up(0)].rows +
                                                        2 * graph.weights[op->down(0)].rows));
    }
    if (std::holds_alternative<Gather>(node.op))
      for_gathering = std::max(for_gathering, node.width);
  }
  row += for_experts + for_gathering;
  return (rows * row + graph.vocabulary()) * sizeof(float);
}

Footprint::Footprint(const Graph& graph, Format kv)
    : layout(page_layout(graph, kv)),
      weights(weight_bytes(graph)),
      scratch_of_logits(scratch_bytes(graph, 0)),
      scratch_a_row(scratch_bytes(graph, 1) - scratch_of_logits) {}

void Footprint::cover(const Footprint& other) {
  layout.cover(other.layout);
  weights = std::max(weights, other.weights);
  scratch_of_logits = std::max(scratch_of_logits, other.scratch_of_logits);
  scratch_a_row = std::max(scratch_a_row, other.scratch_a_row);
}

}  // namespace sluice
