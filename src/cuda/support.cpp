#include "cuda/support.h"

#include <algorithm>

#include "base/sizes.h"
#include "cuda/launch.h"
#include "cuda/layout.h"
#include "graph/work.h"
#include "memory/picking.h"

namespace sluice::cuda {
namespace {

constexpr auto indexed_models = "the index of DeepSeek-V3.2, or of --memory gate";

void require(bool holds, std::string_view what) {
  if (!holds) fail("The CUDA executor has no kernel for {}. Use --device cpu.", what);
}

}  // namespace

void check_support(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    const auto layer = [&]() -> const Layer& { return graph.layers[node.layer.value()]; };
    std::visit(
        Overloaded{[](const EmbedType&) { require(false, "an encoder"); },
                   [](const OneOf<HeadLinear, PoolPage, StoreIndex> auto&) {
                     require(false, indexed_models);
                   },
                   [](const Rearrange& op) {
                     const auto is_plain = [](const Rearrange::Run& run) {
                       return run.input == 0 && run.stride == 1;
                     };
                     require(op.heads == 1 && std::ranges::all_of(op.runs, is_plain),
                             indexed_models);
                   },
                   [&](const OneOf<ScaleBy, UnitNorm> auto&) {
                     require(false, "the op " + op_name(graph, node));
                   },
                   [](const Linear& op) { require(!op.cap, "soft-capped logits"); },
                   [](const FastWeights&) { require(false, "--memory fast-weights"); },
                   [&](const Attention& op) {
                     require(!op.sinks, "attention with sinks");
                     require(layer().cache.head_dim <= most_head_dim,
                             fmt::format("attention with heads of over {} values", most_head_dim));
                   },
                   [&](const Pick& op) {
                     const IndexShape& index = layer().index.value();
                     require(op.scorer == Pick::Scorer::bound &&
                                 vector_count(op, index, graph.nodes[node.inputs[0]].width) *
                                         round_up(index.width, 64) <=
                                     Score::most_query_bytes,
                             "--memory pages with so many queries to a KV head");
                   },
                   [&](const DeltaRule&) {
                     require(layer().recurrent->key_dim <= UpdateDeltas::most_key_dim,
                             fmt::format("the delta rule with keys of over {} values",
                                         UpdateDeltas::most_key_dim));
                   },
                   [&](const Experts& op) {
                     require(!op.grouping, "experts in groups");
                     require(!op.clamping && !op.has_biases && !op.scales,
                             "experts with clamps, biases or scales");
                     require(graph.nodes[node.inputs[1]].width <= GroupByExpert::most_experts,
                             fmt::format("over {} experts", GroupByExpert::most_experts));
                   },
                   [](const OneOf<Embed, EmbedPosition, Scale, Add, RmsNorm, LayerNorm, Activate,
                                  Gate, Rope, StoreKv, BoundKeys, Convolve, Gather> auto&) {}},
        node.op);
  }
  for (const Weight& weight : graph.weights) {
    if (std::ranges::count(tiled_formats, weight.format) > 0) continue;
    fail(
        "The CUDA executor has no kernel for {} weights. Use --device cpu, or convert them with "
        "--quant q8_0.",
        traits(weight.format).name);
  }
  invariant(std::holds_alternative<Linear>(graph.nodes.back().op), "the logits are no product");
}

}  // namespace sluice::cuda
