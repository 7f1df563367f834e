#include "runtime/demand.h"

#include <algorithm>

#include "base/error.h"

namespace sluice {
namespace {

void check(const Graph& graph, const RowGroup& group) {
  const bool ends = group.end == graph.nodes.size();
  const bool leaves = !ends && !group.weighed;
  invariant(group.begin < group.end && group.end <= graph.nodes.size(), "a group has no nodes");
  invariant((group.begin == 0 ? group.tokens.size() : group.held_in.size()) == group.rows(),
            "a row has no input");
  invariant(group.held_out.size() == (leaves ? group.rows() : 0), "a row has nowhere to go");
  invariant(group.logit_rows <= (ends ? group.rows() : 0), "a row cannot give logits");
  invariant(group.glimpse == Glimpse::none || group.logit_rows > 0, "a row has nothing to report");
  invariant(!group.weighed || std::holds_alternative<Attention>(graph.nodes[group.end - 1].op),
            "rows are weighed where there is no attention");
  invariant(group.layers.size() == graph.layers.size(), "a group lacks a layer's pages");
}

}  // namespace

std::vector<BatchRow> every_row(const Batch& batch) {
  std::vector<BatchRow> rows;
  for (const RowGroup& group : batch.groups) {
    for (size_t i = 0; i < group.rows(); ++i) rows.push_back({&group, i, rows.size()});
  }
  return rows;
}

void Demand::list_rows(const Batch& batch, NodeId node, std::vector<BatchRow>& into) const {
  into.clear();
  size_t first = 0;
  for (size_t g = 0; g < groups_; ++g) {
    const RowGroup& group = batch.groups[g];
    for (size_t i = group.rows() - rows(node, g); i < group.rows(); ++i)
      into.push_back({&group, i, first + i});
    first += group.rows();
  }
}

Demand::Demand(const Graph& graph, const Batch& batch)
    : groups_(batch.groups.size()), rows_(graph.nodes.size() * groups_) {
  for (size_t g = 0; g < groups_; ++g) {
    const RowGroup& group = batch.groups[g];
    check(graph, group);
    const auto wanted = [&](NodeId node) -> uint32_t& { return rows_[node * groups_ + g]; };
    wanted(graph.logits()) = group.logit_rows;
    if (!group.held_out.empty()) wanted(graph.residual_at(group.end)) = group.rows();
    if (group.weighed) wanted(group.end - 1) = group.rows();

    const NodeId first = group.begin == 0 ? 0 : graph.residual_at(group.begin) + 1;
    for (NodeId id = group.end; id-- > first;) {
      const Node& node = graph.nodes[id];
      if (id >= group.begin && writes_state(node.op)) wanted(id) = group.rows();
      if (const auto* pick = std::get_if<Pick>(&node.op); pick && !pick->in_prompts)
        wanted(id) = std::min<size_t>(wanted(id), group.picking_rows);
      for (const NodeId input : node.inputs) wanted(input) = std::max(wanted(input), wanted(id));
    }
    if (first == 0) continue;
    wanted(first - 1) = 0;  // loaded, not computed
    for (NodeId id = graph.layers[0].input; id-- > 0;) {
      for (const NodeId input : graph.nodes[id].inputs)
        wanted(input) = std::max(wanted(input), wanted(id));
    }
    invariant(wanted(0) == 0 || group.tokens.size() == group.rows(), "a held row has no token");
  }
}

}  // namespace sluice
