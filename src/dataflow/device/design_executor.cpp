#include "dataflow/device/design_executor.h"

#include <algorithm>

#include "dataflow/weight_rows.h"
#include "tensor/codec.h"

namespace sluice::dataflow {
namespace {

std::optional<WeightId> table_of(const Op& op) {
  if (const auto* embed = std::get_if<Embed>(&op)) return embed->table;
  if (const auto* embed = std::get_if<EmbedPosition>(&op)) return embed->table;
  return std::nullopt;
}

}  // namespace

DesignExecutor::DesignExecutor(const Graph& graph, const WeightSource& weights, Format kv)
    : graph_(graph), layout_(page_layout(graph, kv)) {
  invariant(kv == Format::f16, "a design's cache has 16 bits a value");
  for (const Node& node : graph.nodes) {
    if (const auto table = table_of(node.op))
      tables_[*table] = read_rows(weights, graph.weights[*table]);
  }
}

std::vector<float> DesignExecutor::embedded(NodeId id, Token token, size_t position) const {
  const Node& node = graph_.nodes[id];
  if (const auto table = table_of(node.op)) {
    const Format format = graph_.weights[*table].format;
    const size_t index = std::holds_alternative<Embed>(node.op) ? token : position;
    std::vector<float> row(node.width);
    decode(format, &tables_.at(*table).at(index * row_bytes(format, node.width)), row);
    return row;
  }
  std::vector<float> row = embedded(node.inputs[0], token, position);
  if (const auto* scale = std::get_if<Scale>(&node.op)) {
    for (float& x : row) x *= scale->factor;
  } else {
    std::ranges::transform(row, embedded(node.inputs[1], token, position), row.begin(),
                           std::plus());
  }
  return row;
}

std::span<const float> DesignExecutor::run(const Batch& batch) {
  logits_.clear();
  for (const RowGroup& group : batch.groups) {
    invariant(group.begin == 0 && group.held_out.empty() && group.given.empty() &&
                  group.glimpse == Glimpse::none,
              "a design was asked for more than logits");
    std::vector<Fixed> rows;
    for (size_t i = 0; i < group.rows(); ++i) {
      std::ranges::transform(embedded(graph_.layers[0].input, group.tokens[i], group.positions[i]),
                             std::back_inserter(rows), to_fixed);
    }
    std::ranges::transform(run_layers(group, std::move(rows)), std::back_inserter(logits_),
                           to_float);
  }
  return logits_;
}

void DesignExecutor::fill_page(size_t, PageId page, std::span<const float> slots) {
  std::vector<Short> codes(layout_.bytes / sizeof(Short));
  std::ranges::transform(slots, codes.begin(), [](float x) { return shortened(to_fixed(x)); });
  import_page(page, std::as_bytes(std::span(codes)));
}

}  // namespace sluice::dataflow
