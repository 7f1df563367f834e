#include "graph/work.h"

#include <array>
#include <cmath>

#include "base/overloaded.h"

namespace sluice {
namespace {

uint64_t size_of(const Weight& weight) { return uint64_t{weight.rows} * weight.columns; }

size_t expert_count(const Graph& graph, const Node& node) {
  return graph.nodes[node.inputs[1]].width;
}

void count_attention(const Graph& graph, const Node& node, RowWork& work) {
  const KvShape& cache = graph.layers[*node.layer].cache;
  work.kind = OpKind::attention;
  work.flops_a_slot = 4.0 * node.width;
  work.cached_values_a_slot = 2.0 * cache.heads * cache.head_dim;
  if (node.inputs.size() == 1) return;
  const auto& pick = std::get<Pick>(graph.nodes[node.inputs[1]].op);
  if (!pick.threshold) work.budget = pick.budget;
  work.picks_in_prompts = pick.in_prompts;
}

void count_scoring(const Graph& graph, const Node& node, const Pick& op, RowWork& work) {
  const IndexShape& index = *graph.layers[*node.layer].index;
  const double queries = graph.nodes[node.inputs[0]].width;
  work.kind = OpKind::attention;
  work.flops_a_slot = (op.scorer == Pick::Scorer::bound ? 4 : 2) * queries / index.entry_slots;
  work.cached_values_a_slot = static_cast<double>(index.heads * index.width) / index.entry_slots;
  work.index_format = graph.scores_in_floats() ? Format::f32 : Format::q8_0;
}

}  // namespace

std::string_view name_of(OpKind kind) {
  constexpr std::array names = {"projections", "experts",     "head",  "attention",
                                "recurrence",  "elementwise", "gather"};
  return names.at(static_cast<size_t>(kind));
}

double RowWork::flops(double rows) const {
  double a_row = matrices.empty() ? values + recurrent_flops : 0;
  for (const Matrix& matrix : matrices) a_row += 2 * used_share * matrix.weights;
  return rows * a_row;
}

double RowWork::bytes(double rows) const {
  double total = rows > 0 ? sizeof(float) * (rows * values + state_values) : 0;
  for (const auto& [format, weights] : matrices)
    total += read_share(rows) * weights * traits(format).block_bytes / traits(format).block_values;
  return total;
}

double RowWork::read_share(double rows) const { return 1 - std::pow(1 - used_share, rows); }

RowWork row_work(const Graph& graph, const Node& node) {
  RowWork work{.values = static_cast<double>(node.width)};
  for (const NodeId input : node.inputs) work.values += graph.nodes[input].width;
  const auto multiplies_by = [&](WeightId id, size_t copies) {
    const Weight& weight = graph.weights[id];
    work.matrices.push_back({weight.format, static_cast<double>(copies * size_of(weight))});
  };
  std::visit(
      Overloaded{[&](const Linear& op) {
                   const bool is_inside = graph.weights[op.weight].layer ||
                                          &node < &graph.nodes[graph.layers[0].begin];
                   work.kind = is_inside ? OpKind::projections : OpKind::head;
                   multiplies_by(op.weight, 1);
                 },
                 [&](const Experts& op) {
                   const size_t experts = expert_count(graph, node);
                   work.kind = OpKind::experts;
                   work.used_share = static_cast<double>(op.active) / experts;
                   if (op.part != Experts::Part::output) {
                     for (const WeightId id : {op.gate(0), op.up(0)}) multiplies_by(id, experts);
                     work.values += 3.0 * op.active * graph.weights[op.up(0)].rows;
                   }
                   if (op.part != Experts::Part::hidden) {
                     multiplies_by(op.down(0), experts);
                     work.values += 3.0 * op.active * node.width;
                   }
                 },
                 [&](const Gather& op) {
                   const double ranks = op.shares.size();
                   work.kind = OpKind::gather;
                   work.sent_values =
                       (ranks - 1) * (op.by_token ? node.width / ranks : size_of(op.shares[0]));
                 },
                 [&](const HeadLinear& op) {
                   work.kind = OpKind::projections;
                   multiplies_by(op.weight, 1);
                 },
                 [&](const BoundKeys&) {
                   const KvShape& cache = graph.layers[*node.layer].cache;
                   work.values += cache.heads * cache.head_dim;
                 },
                 [&](const Attention&) { count_attention(graph, node, work); },
                 [&](const Pick& op) { count_scoring(graph, node, op, work); },
                 [&](const FastWeights& op) {
                   // Each weight meets a query and a key, and adds to its gradient.
                   const double weights =
                       FastWeights::matrices * size_of(graph.weights[op.first_weight]);
                   work.kind = OpKind::recurrence;
                   work.state_values = 2 * weights;
                   work.recurrent_flops = 6 * weights;
                 },
                 [&](const Convolve& op) {
                   work.kind = OpKind::recurrence;
                   work.state_values = size_of(graph.weights[op.taps]);
                   work.recurrent_flops = 2 * work.state_values;
                 },
                 [&](const DeltaRule&) {
                   // Each value of the state decays, is recalled, is written and is read out.
                   work.kind = OpKind::recurrence;
                   work.state_values = node.width * graph.layers[*node.layer].recurrent->key_dim;
                   work.recurrent_flops = 7 * work.state_values;
                 },
                 [](const OneOf<Embed, EmbedPosition, EmbedType, Scale, ScaleBy, Add, RmsNorm,
                                UnitNorm, LayerNorm, Rearrange, Activate, Gate, Rope, StoreKv,
                                PoolPage, StoreIndex> auto&) {}},
      node.op);
  return work;
}

std::string op_name(const Graph& graph, const Node& node) {
  const auto module_of = [&](WeightId id) {
    const std::string module = graph.weights[id].name.substr(0, graph.weights[id].name.rfind('.'));
    if (!graph.weights[id].layer)
      return &node < &graph.nodes[graph.layers[0].begin] ? module : "head";
    return module.substr(module.find('.', module.find_first_of("0123456789")) + 1);
  };
  if (const auto* op = std::get_if<Linear>(&node.op)) return module_of(op->weight);
  if (const auto* op = std::get_if<HeadLinear>(&node.op)) return module_of(op->weight);
  constexpr std::array names = {
      "embed",     "embed",       "embed",      "scale",    "scale_by",   "add",
      "rms_norm",  "unit_norm",   "layer_norm", "linear",   "linear",     "rearrange",
      "activate",  "gate",        "rope",       "store_kv", "attention",  "bound_keys",
      "pool_page", "store_index", "pick",       "convolve", "delta_rule", "fast_weights",
      "experts",   "gather"};
  static_assert(names.size() == std::variant_size_v<Op>);
  return names.at(node.op.index());
}

uint64_t parameter_count(const Graph& graph) {
  uint64_t count = 0;
  for (const Weight& weight : graph.weights) count += weight.values();
  return count;
}

uint64_t active_parameter_count(const Graph& graph) {
  uint64_t count = parameter_count(graph);
  for (const Node& node : graph.nodes) {
    const auto* op = std::get_if<Experts>(&node.op);
    for (size_t i = 0; op && i < op->weights_each(); ++i)
      count -=
          (expert_count(graph, node) - op->active) * size_of(graph.weights[op->first_weight + i]);
  }
  return count;
}

}  // namespace sluice
