#include "dataflow/support.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "dataflow/arithmetic.h"
#include "dataflow/design.h"
#include "graph/work.h"

namespace sluice::dataflow {
namespace {

bool has_hardware(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  return std::visit(
      [&]<class Kind>(const Kind& op) {
        if (id < graph.layers[0].begin) return HostOp<Kind> || std::is_same_v<Kind, Add>;
        if constexpr (OneOf<Kind, Activate, Gate>)
          return has_curve(op.activation) && graph.nodes[node.inputs[0]].width == node.width;
        if constexpr (OneOf<Kind, Attention>) return !op.sinks && !op.borrows;
        return !Refused<Kind>;
      },
      node.op);
}

std::string refused_name(const Graph& graph, const Node& node) {
  if (std::holds_alternative<HeadLinear>(node.op)) return "head_linear";
  if (std::holds_alternative<Attention>(node.op))
    return borrows(node) ? "attention to another layer's cache" : "attention with sinks";
  return op_name(graph, node);
}

void check_ops(const Graph& graph) {
  std::vector<std::string> names;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (has_hardware(graph, id)) continue;
    const std::string name = refused_name(graph, graph.nodes[id]);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) return;
  fail(
      "There is no hardware for this model's op{} {}. Compile a dense decoder, such as GPT-2, "
      "Llama, Mistral, Qwen2, Qwen3 or Gemma 3.",
      names.size() > 1 ? "s" : "", fmt::join(names, ", "));
}

void check_matrix(const Weight& weight) {
  if (weight.columns % block_values != 0 || weight.columns > max_row_values) {
    fail("{} takes rows of {} values, but the hardware needs a multiple of {}, up to {}.",
         weight.name, with_commas(weight.columns), block_values, with_commas(max_row_values));
  }
  if (weight.format != Format::q4_0 && weight.format != Format::q8_0) {
    fail("{} is {}, for which there is no hardware. Use --quant q4_0 or --quant q8_0.", weight.name,
         traits(weight.format).name);
  }
}

void check_rope(const Rope& op, const Rotary& rotary) {
  if (2 * rotary.frequencies.size() != op.head_dim || rotary.position_unit != 1)
    fail("There is no hardware for the op rope on part of a head.");
  if (std::abs(rotary.scale) > 1.99f)
    fail("This model's rope scales by {}, but the hardware needs less than 2.", rotary.scale);
}

}  // namespace

void check_support(const Graph& graph, size_t context) {
  check_ops(graph);
  if (graph.layers.size() > max_layers)
    fail("This model has {} layers, but a design has at most {}.", graph.layers.size(), max_layers);
  if (context > max_slots)
    fail("A design's --context is at most {} tokens.", with_commas(max_slots));
  for (const Layer& layer : graph.layers) {
    const size_t head_dim = layer.cache.head_dim;
    if (!std::has_single_bit(head_dim) || head_dim < 2 || head_dim > max_head_values) {
      fail("This model's heads have {} values, but the op attention needs a power of two up to {}.",
           head_dim, max_head_values);
    }
  }
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Linear>(&node.op)) check_matrix(graph.weights[op->weight]);
    if (const auto* op = std::get_if<Rope>(&node.op)) check_rope(*op, graph.rotaries[op->rotary]);
  }
}

NodeId head_begin(const Graph& graph) {
  NodeId id = graph.layers.back().begin;
  while (graph.nodes[id].layer) ++id;
  return id;
}

}  // namespace sluice::dataflow
