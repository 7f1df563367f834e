#include "parallel/columns.h"

#include <algorithm>

#include "base/error.h"

namespace sluice::parallel {
namespace {

template <class... Kinds>
bool is(const Node& node) {
  return (std::holds_alternative<Kinds>(node.op) || ...);
}

// A layer's query heads or value heads, at the node that has them.
std::optional<size_t> member_count(const Graph& graph, const Node& node) {
  if (is<Attention>(node)) return node.width / graph.layers[*node.layer].cache.head_dim;
  if (is<DeltaRule>(node)) return graph.layers[*node.layer].recurrent->value_heads;
  return std::nullopt;
}

// For an op that makes each head of its output from the same head of its inputs: how many.
std::optional<size_t> separate_heads(const Graph& graph, const Node& node) {
  using Count = std::optional<size_t>;
  return std::visit(
      Overloaded{
          [&](const OneOf<Scale, ScaleBy, Add, Activate, Gate> auto&) -> Count {
            return node.width;
          },
          [&](const RmsNorm& op) -> Count { return node.width / graph.weights[op.weight].rows; },
          [&](const UnitNorm& op) -> Count { return node.width / op.run; },
          [&](const Rope& op) -> Count { return node.width / op.head_dim; },
          [](const OneOf<HeadLinear, Rearrange> auto& op) -> Count { return op.heads; },
          [](const OneOf<Embed, EmbedPosition, EmbedType, LayerNorm, Linear, StoreKv, Attention,
                         BoundKeys, PoolPage, StoreIndex, Pick, Convolve, DeltaRule, FastWeights,
                         Experts, Gather> auto&) { return Count(); }},
      node.op);
}

class Chooser {
 public:
  Chooser(const Graph& graph, size_t ranks, Columns& columns)
      : graph_(graph), ranks_(ranks), columns_(columns), readers_(graph.nodes.size()) {
    for (const Node& node : graph.nodes) {
      for (const NodeId input : node.inputs) ++readers_[input];
    }
  }

  // A layer's state ties its ops to their heads, and what follows them stays with those heads up to
  // the next product. Every other node computes what its readers need.
  void choose() {
    std::vector<Split>& computed = columns_.computed;
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) computed[id] = tied(graph_.nodes[id]);
    std::vector<Split> wanted(graph_.nodes.size(), Split(ranks_));
    wanted.back() = whole(graph_.vocabulary(), ranks_);
    for (NodeId id = graph_.nodes.size(); id-- > 0;) {
      const Node& node = graph_.nodes[id];
      if (computed[id].empty()) computed[id] = covering(node, wanted[id]);
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const Split& need = columns_.needed[id].emplace_back(need_of(node, computed[id], i));
        wanted[node.inputs[i]] = joined(wanted[node.inputs[i]], need);
      }
    }
  }

 private:
  size_t width_of(NodeId id) const { return graph_.nodes[id].width; }
  const HeadSplit& heads_at(const Node& node) const { return columns_.heads[*node.layer].value(); }

  Split by_kv_head(const Node& node, size_t width) const {
    return rescaled(heads_at(node).heads, 1, width / graph_.layers[*node.layer].cache.heads);
  }

  Split channels(const Node& node) const {
    const RecurrentShape& shape = *graph_.layers[*node.layer].recurrent;
    const auto& [heads, members] = heads_at(node);
    return joined(joined(rescaled(heads, 1, shape.key_dim),
                         rescaled(heads, 1, shape.key_dim, shape.key_width())),
                  rescaled(members, 1, shape.value_dim, 2 * shape.key_width()));
  }

  // Empty if it is free.
  Split tied(const Node& node) const {
    if (node.width == 0) return whole(0, ranks_);
    if (const auto count = member_count(graph_, node))
      return rescaled(heads_at(node).members, 1, node.width / *count);
    if (is<PoolPage>(node)) return by_kv_head(node, node.width);
    if (is<Convolve>(node)) return channels(node);
    const auto heads = separate_heads(graph_, node);
    for (const NodeId input : node.inputs) {
      const Split& split = columns_.computed[input];
      if (heads && !split.empty())
        return rescaled(split, width_of(input) / *heads, node.width / *heads);
    }
    return {};
  }

  // Whether it is better shared out and gathered than computed by every rank.
  bool is_worth_splitting(const Node& node) const {
    if (const auto* op = std::get_if<Linear>(&node.op))
      return !graph_.weights[op->weight].stays_f32;
    const auto is_only_ours = [&](NodeId input) { return readers_[input] == 1; };
    return is<Experts>(node) ||
           (&node >= &graph_.nodes[graph_.layers[0].begin] && is<Add, Activate, Gate>(node) &&
            std::ranges::all_of(node.inputs, is_only_ours));
  }

  Split covering(const Node& node, const Split& wanted) const {
    if (is_whole(wanted, node.width))
      return is_worth_splitting(node) ? even(node.width, ranks_) : wanted;
    if (is<Linear, Experts>(node)) return wanted;
    const size_t unit = node.width / separate_heads(graph_, node).value_or(1);
    return rescaled(wanted, unit, unit);
  }

  Split need_of(const Node& node, const Split& computed, size_t index) const {
    const size_t width = width_of(node.inputs[index]);
    if (width <= 1) return whole(width, ranks_);
    if (is<StoreKv, PoolPage, StoreIndex, Pick>(node)) return by_kv_head(node, width);
    if (is<Convolve, DeltaRule>(node)) return index == 0 ? channels(node) : heads_at(node).members;
    if (is<Attention>(node)) return computed;
    const auto heads = separate_heads(graph_, node);
    return heads ? rescaled(computed, node.width / *heads, width / *heads) : whole(width, ranks_);
  }

  const Graph& graph_;
  size_t ranks_;
  Columns& columns_;
  std::vector<size_t> readers_;
};

}  // namespace

size_t most_ranks(const Graph& graph) {
  size_t most = std::min(max_ranks, graph.vocabulary());
  for (const Node& node : graph.nodes)
    most = std::min(most, member_count(graph, node).value_or(most));
  return most;
}

Columns::Columns(const Graph& graph, size_t ranks)
    : computed(graph.nodes.size()), needed(graph.nodes.size()), heads(graph.layers.size()) {
  if (const size_t most = most_ranks(graph); ranks > most) {
    fail("This model can be split across at most {} ranks{}, and not {}. Use fewer.", most,
         most < max_ranks ? ", one for each head" : "", ranks);
  }
  for (const Node& node : graph.nodes) {
    const auto members = member_count(graph, node);
    if (!members) continue;
    const Layer& layer = graph.layers[*node.layer];
    heads[*node.layer].emplace(layer.recurrent ? layer.recurrent->key_heads : layer.cache.heads,
                               *members, ranks, layer.recurrent && layer.recurrent->tiled);
  }
  Chooser(graph, ranks, *this).choose();
}

}  // namespace sluice::parallel
