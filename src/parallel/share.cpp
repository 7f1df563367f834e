#include "parallel/share.h"

#include <algorithm>

namespace sluice::parallel {
namespace {

// Writes a share's nodes, and narrows its weights.
class Narrower {
 public:
  Narrower(const Graph& whole, const Columns& columns, size_t rank, Share& share)
      : whole_(whole),
        columns_(columns),
        rank_(rank),
        ranks_(columns.computed[0].size()),
        share_(share),
        graph_(share.graph),
        is_gathered_(whole.nodes.size()) {
    for (NodeId id = 0; id < whole.nodes.size(); ++id) {
      for (size_t i = 0; i < whole.nodes[id].inputs.size(); ++i) {
        const NodeId input = whole.nodes[id].inputs[i];
        if (!covers(columns.computed[input], columns.needed[id][i])) is_gathered_[input] = true;
      }
    }
  }

  void write() {
    graph_.nodes.clear();
    for (id_ = 0; id_ < whole_.nodes.size(); ++id_) {
      share_.starts.push_back(graph_.nodes.size());
      Node own = node();
      own.width = size_of(computed());
      for (size_t i = 0; i < own.inputs.size(); ++i)
        own.inputs[i] = columns_of(own.inputs[i], columns_.needed[id_][i]);
      std::visit([&](auto& op) { narrow(op, own); }, own.op);
      share_.twins.push_back(add(own.op, own.inputs, own.width));
      if (is_gathered_[id_])
        add(Gather{columns_.computed[id_]}, {share_.twins.back()}, node().width);
    }
    share_.starts.push_back(graph_.nodes.size());
    for (size_t i = 0; i < graph_.layers.size(); ++i) narrow(graph_.layers[i], columns_.heads[i]);
  }

 private:
  const Node& node() const { return whole_.nodes[id_]; }
  const Runs& computed() const { return columns_.computed[id_][rank_]; }

  NodeId add(Op op, std::vector<NodeId> inputs, size_t width) {
    graph_.nodes.push_back({std::move(op), std::move(inputs), width, node().layer, node().step});
    return graph_.nodes.size() - 1;
  }

  NodeId whole_value(NodeId id) const { return share_.twins[id] + (is_gathered_[id] ? 1 : 0); }

  NodeId columns_of(NodeId id, const Split& need) {
    const bool is_here = covers(columns_.computed[id], need);
    const Split held = is_here ? columns_.computed[id] : whole(whole_.nodes[id].width, ranks_);
    const NodeId source = is_here ? share_.twins[id] : whole_value(id);
    if (held == need) return source;
    Rearrange slice{.heads = 1};
    for (const Run& wanted : need[rank_]) {
      for (size_t start = 0; const Run& run : held[rank_]) {
        if (run.holds(wanted.first))
          slice.runs.push_back({0, start + wanted.first - run.first, wanted.count});
        start += run.count;
      }
    }
    return add(slice, {source}, size_of(need[rank_]));
  }

  void keep_rows(WeightId id, const Runs& rows) {
    graph_.weights[id].rows = size_of(rows);
    graph_.weights[id].share = {rows, whole_.weights[id].rows};
  }

  // A tied head has the same rows.
  void narrow(const Embed& op, Node& own) {
    const Split tokens = even(whole_.weights[op.table].rows, ranks_);
    keep_rows(op.table, tokens[rank_]);
    own.inputs = {add(op, {}, own.width)};
    own.op = Gather{tokens, true};
  }

  void keep_outputs(const Linear& op, const Runs& outputs) {
    keep_rows(op.weight, outputs);
    if (op.bias) keep_rows(*op.bias, outputs);
  }

  void narrow(const Linear& op, Node&) { keep_outputs(op, computed()); }

  void narrow(const Attention& op, Node& own) {
    if (op.sinks) keep_rows(*op.sinks, columns_.heads[*own.layer]->members[rank_]);
  }

  void narrow(HeadLinear& op, Node& own) {
    keep_rows(op.weight, computed());
    op.heads = op.heads * own.width / node().width;
  }

  void narrow(Rearrange& op, Node& own) { op.heads = op.heads * own.width / node().width; }
  void narrow(const Convolve& op, Node&) { keep_rows(op.taps, computed()); }

  void narrow(const DeltaRule& op, Node& own) {
    for (const WeightId id : {op.log_rate, op.rate_bias})
      keep_rows(id, columns_.heads[*own.layer]->members[rank_]);
  }

  // Every rank has some columns of every expert, so that it has as much to do whichever are chosen.
  void narrow(Experts& op, Node& own) {
    const size_t width = whole_.weights[op.up(0)].rows;
    const Split hidden = even(width, ranks_);
    const size_t listed = op.second_expert ? whole_.nodes[node().inputs[1]].width : 1;
    for (size_t expert = 0; expert < listed; ++expert) {
      keep_outputs(op.product(op.gate(expert)), hidden[rank_]);
      keep_outputs(op.product(op.up(expert)), hidden[rank_]);
      keep_outputs(op.product(op.down(expert)), computed());
    }
    if (is_whole(hidden, width)) return;
    Split of_choices(ranks_);
    for (size_t choice = 0; choice < op.active; ++choice)
      of_choices = joined(of_choices, rescaled(hidden, 1, 1, choice * width));
    op.part = Experts::Part::hidden;
    const NodeId part = add(op, own.inputs, size_of(of_choices[rank_]));
    own.inputs[0] = add(Gather{of_choices}, {part}, op.active * width);
    op.part = Experts::Part::output;
  }

  void narrow(const OneOf<EmbedPosition, EmbedType, Scale, ScaleBy, Add, RmsNorm, UnitNorm,
                          LayerNorm, Activate, Gate, Rope, StoreKv, BoundKeys, PoolPage, StoreIndex,
                          Pick, FastWeights, Gather> auto&,
              Node&) {}

  void narrow(Layer& layer, const std::optional<HeadSplit>& split) {
    layer.input = whole_value(layer.input);
    layer.begin = share_.starts[layer.begin];
    layer.after_store = share_.starts[layer.after_store];
    if (!split) return;
    const size_t heads = size_of(split->heads[rank_]);
    if (layer.recurrent) {
      layer.recurrent->key_heads = heads;
      layer.recurrent->value_heads = size_of(split->members[rank_]);
      return;
    }
    if (layer.index) {
      layer.index->pooled = layer.index->pooled / layer.index->heads * heads;
      layer.index->heads = heads;
    }
    layer.cache.heads = heads;
  }

  const Graph& whole_;
  const Columns& columns_;
  size_t rank_;
  size_t ranks_;
  Share& share_;
  Graph& graph_;
  std::vector<bool> is_gathered_;
  NodeId id_ = 0;
};

}  // namespace

Share::Share(const Graph& whole, const Columns& columns, size_t rank) : graph(whole) {
  Narrower(whole, columns, rank, *this).write();
}

Batch Share::translated(Batch batch) const {
  for (RowGroup& group : batch.groups) {
    group.begin = starts.at(group.begin);
    group.end = group.weighed ? twins.at(group.end - 1) + 1 : starts.at(group.end);
  }
  return batch;
}

Footprint footprint(const Graph& graph, size_t ranks, Format kv) {
  if (ranks == 1) return {graph, kv};
  const Columns columns(graph, ranks);
  Footprint most(Share(graph, columns, 0).graph, kv);
  for (size_t rank = 1; rank < ranks; ++rank) most.cover({Share(graph, columns, rank).graph, kv});
  // Rank 0 has the logits as they arrive, and in order.
  most.scratch_of_logits = 2 * graph.vocabulary() * sizeof(float);
  return most;
}

void ShareWeights::read(const Weight& weight, size_t first_row, std::span<std::byte> into) const {
  if (!weight.share) return whole_.read(weight, first_row, into);
  Weight whole = weight;
  whole.rows = weight.share->whole_rows;
  whole.share.reset();
  const size_t stride = row_bytes(weight.format, weight.columns);
  for (const Run& run : weight.share->rows) {
    const size_t skipped = std::min(first_row, run.count);
    const size_t bytes = std::min((run.count - skipped) * stride, into.size());
    if (bytes > 0) whole_.read(whole, run.first + skipped, into.first(bytes));
    first_row -= skipped;
    into = into.subspan(bytes);
  }
}

}  // namespace sluice::parallel
