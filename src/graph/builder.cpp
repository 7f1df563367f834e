#include "graph/builder.h"

#include <algorithm>

#include "base/error.h"

namespace sluice {
namespace {

void require_same_width(std::string_view op, Value a, Value b) {
  if (a.width() != b.width()) {
    fail("The model cannot be built: {} joins rows of {} and {} values.", op, a.width(), b.width());
  }
}

void require_multiple(std::string_view op, size_t width, size_t unit) {
  if (unit == 0 || width % unit != 0) {
    fail("The model cannot be built: {} cannot cut a row of {} values into runs of {}.", op, width,
         unit);
  }
}

}  // namespace

size_t Value::width() const { return builder->graph_.nodes[node].width; }

Value operator+(Value a, Value b) {
  require_same_width("an addition", a, b);
  return a.builder->add(Add{}, {a.node, b.node}, a.width());
}

Value operator*(Value x, float factor) {
  return x.builder->add(Scale{factor}, {x.node}, x.width());
}

Value activate(Activation activation, Value x) {
  return x.builder->add(Activate{activation}, {x.node}, x.width());
}

Value gate(Activation activation, Value gates, Value x) {
  if (gates.width() != 1) require_same_width("a gate", gates, x);
  return x.builder->add(Gate{activation}, {gates.node, x.node}, x.width());
}

Value unit_norm(Value x, size_t run, float epsilon) {
  require_multiple("a norm", x.width(), run);
  return x.builder->add(UnitNorm{run, epsilon}, {x.node}, x.width());
}

Value rope(const Rotary& rotary, Value x, size_t head_dim) {
  require_multiple("RoPE", x.width(), head_dim);
  invariant(2 * rotary.frequencies.size() <= head_dim, "RoPE turns more than a head");
  return x.builder->add(Rope{rotary_id(x.builder->graph_, rotary), head_dim}, {x.node}, x.width());
}

Value rearrange(const std::vector<Value>& inputs, Rearrange op) {
  size_t width = 0;
  for (const auto& [input, first, count, stride] : op.runs) {
    invariant((first + (count - 1) * stride) < inputs.at(input).width() / op.heads,
              "a run lies outside its head");
    width += op.heads * count;
  }
  std::vector<NodeId> nodes(inputs.size());
  std::ranges::transform(inputs, nodes.begin(), &Value::node);
  return inputs[0].builder->add(std::move(op), std::move(nodes), width);
}

Value pick_slots(Value queries, Value weights, Value key, size_t budget) {
  Builder& builder = *queries.builder;
  invariant(queries.width() == weights.width() * key.width(), "a query has no weight");
  builder.graph_.layers[builder.current_layer_.value()].index = {1, key.width(), 1};
  builder.begin_step(MemoryStep::prepare);
  builder.add(StoreIndex{}, {key.node}, 0);
  builder.begin_step(MemoryStep::model);
  return builder.add(Pick{.scorer = Pick::Scorer::rectified, .budget = budget, .in_prompts = true},
                     {queries.node, weights.node}, 0);
}

Value attend(Value queries, Value keys, Value values, const KvShape& cache, Attention op,
             std::optional<Value> picks) {
  Builder& builder = *queries.builder;
  require_same_width("attention", keys, values);
  require_multiple("attention", queries.width(), keys.width());
  invariant(keys.width() == cache.heads * cache.head_dim, "keys do not have the cache's shape");
  Layer& layer = builder.graph_.layers[builder.current_layer_.value()];
  invariant(layer.cache.heads == 0, "a layer attends twice");
  layer.cache = cache;
  layer.after_store = builder.add(StoreKv{}, {keys.node, values.node}, 0).node + 1;
  std::vector<NodeId> inputs = {queries.node};
  if (picks) inputs.push_back(picks->node);
  return builder.add(op, std::move(inputs), queries.width());
}

Value attend_to(size_t lender, Value queries, float scale) {
  Builder& builder = *queries.builder;
  const KvShape& cache = builder.graph_.layers.at(lender).cache;
  require_multiple("attention", queries.width(), cache.heads * cache.head_dim);
  const Value mixed =
      builder.add(Attention{.scale = scale, .borrows = true}, {queries.node}, queries.width());
  builder.graph_.nodes.back().layer = lender;
  return mixed;
}

Value soft_capped(Value logits, float cap) {
  std::get<Linear>(logits.builder->graph_.nodes[logits.node].op).cap = cap;
  return logits;
}

WeightId Scope::weight(const std::string& name, std::vector<size_t> shape, size_t part,
                       size_t parts) const {
  builder_->enter(layer_);
  const size_t rows = shape[0] / parts;
  Weight wanted{.name = prefix_ + name,
                .first_row = part * rows,
                .rows = rows,
                .columns = shape.size() == 2 ? shape[1] : 1,
                .layer = layer_};
  wanted.tensor_shape = std::move(shape);
  // A tied head asks for the embedding table again.
  std::vector<Weight>& weights = builder_->graph_.weights;
  const auto found =
      layer_ ? weights.end() : std::ranges::find(weights, wanted.name, &Weight::name);
  if (found != weights.end()) return found - weights.begin();
  weights.push_back(std::move(wanted));
  return weights.size() - 1;
}

Value Scope::embed(const std::string& module, size_t vocabulary, size_t width) const {
  return builder_->add(Embed{weight(module + ".weight", {vocabulary, width})}, {}, width);
}

Value Scope::embed_position(const std::string& module, size_t positions, size_t width) const {
  const EmbedPosition op{weight(module + ".weight", {positions, width})};
  builder_->graph_.weights[op.table].stays_f32 = true;
  return builder_->add(op, {}, width);
}

Value Scope::embed_type(const std::string& module, size_t types, size_t width) const {
  const EmbedType op{weight(module + ".weight", {types, width})};
  builder_->graph_.weights[op.table].stays_f32 = true;
  return builder_->add(op, {}, width);
}

Value Scope::head_linear(const std::string& module, Value x, size_t heads,
                         size_t outputs_each) const {
  require_multiple(module, x.width(), heads);
  require_multiple(module, outputs_each, HeadLinear::output_unit);
  const HeadLinear op{weight(module + ".weight", {heads * outputs_each, x.width() / heads}), heads};
  return builder_->add(op, {x.node}, heads * outputs_each);
}

void Scope::begin_step(MemoryStep step) const { builder_->current_step_ = step; }

Value Scope::linear(const std::string& module, Value x, size_t outputs, bool bias) const {
  return split_linear(module, x, 1, outputs, bias)[0];
}

Value Scope::precise_linear(const std::string& module, Value x, size_t outputs, bool bias) const {
  const Value product = linear(module, x, outputs, bias);
  Graph& graph = builder_->graph_;
  graph.weights[std::get<Linear>(graph.nodes.back().op).weight].stays_f32 = true;
  return product;
}

std::vector<Value> Scope::split_linear(const std::string& module, Value x, size_t parts,
                                       size_t outputs_each, bool bias) const {
  const size_t outputs = parts * outputs_each;
  std::vector<Value> products;
  for (size_t part = 0; part < parts; ++part) {
    Linear op{weight(module + ".weight", {outputs, x.width()}, part, parts)};
    if (bias) op.bias = weight(module + ".bias", {outputs}, part, parts);
    products.push_back(builder_->add(op, {x.node}, outputs_each));
  }
  return products;
}

Value Scope::rms_norm(const std::string& module, Value x, float epsilon, float offset,
                      std::optional<size_t> run) const {
  return rms_norm_by(module + ".weight", x, epsilon, offset, run);
}

Value Scope::rms_norm_by(const std::string& tensor, Value x, float epsilon, float offset,
                         std::optional<size_t> run) const {
  require_multiple(tensor, x.width(), run.value_or(x.width()));
  const RmsNorm op{weight(tensor, {run.value_or(x.width())}), epsilon, offset};
  return builder_->add(op, {x.node}, x.width());
}

Value Scope::scale_by(const std::string& tensor, Value x) const {
  return builder_->add(ScaleBy{weight(tensor, {1})}, {x.node}, x.width());
}

Value Scope::layer_norm(const std::string& module, Value x, float epsilon) const {
  const LayerNorm op{weight(module + ".weight", {x.width()}), weight(module + ".bias", {x.width()}),
                     epsilon};
  return builder_->add(op, {x.node}, x.width());
}

Value Scope::delta_rule(const std::string& module, Value mixed, Value rates, Value strengths,
                        const RecurrentShape& shape) const {
  require_same_width("the delta rule", rates, strengths);
  invariant(mixed.width() == shape.channels() && rates.width() == shape.value_heads,
            "the delta rule's inputs do not have its state's shape");
  const Convolve convolve{weight(module + ".conv1d.weight", {mixed.width(), shape.taps})};
  builder_->graph_.weights.back().stays_f32 = true;
  builder_->graph_.layers[index()].recurrent = shape;
  const Value convolved = builder_->add(convolve, {mixed.node}, mixed.width());
  const DeltaRule op{weight(module + ".A_log", {shape.value_heads}),
                     weight(module + ".dt_bias", {shape.value_heads})};
  return builder_->add(op, {convolved.node, rates.node, strengths.node}, shape.value_width());
}

Value Scope::experts(const std::string& module, Value x, Value scores, size_t hidden,
                     Experts op) const {
  invariant(op.active <= scores.width(), "more experts are active than there are");
  op.first_weight = builder_->graph_.weights.size();
  weight(module + ".0.gate_proj.weight", {hidden, x.width()});
  weight(module + ".0.up_proj.weight", {hidden, x.width()});
  weight(module + ".0.down_proj.weight", {x.width(), hidden});
  if (op.has_biases) {
    weight(module + ".0.gate_proj.bias", {hidden});
    weight(module + ".0.up_proj.bias", {hidden});
    weight(module + ".0.down_proj.bias", {x.width()});
  }
  for (size_t i = 0; i < op.weights_each(); ++i)
    builder_->graph_.weights[op.first_weight + i].copies = scores.width();
  return builder_->add(op, {x.node, scores.node}, x.width());
}

std::vector<Scope> Builder::layers(const std::string& prefix, size_t count, size_t borrowing) {
  graph_.borrowing_layers = borrowing;
  first_borrowing_ = count - borrowing;
  std::vector<Scope> scopes;
  scopes.reserve(count);
  for (size_t i = 0; i < count; ++i)
    scopes.emplace_back(*this, fmt::format("{}.{}.", prefix, i), i);
  return scopes;
}

void Builder::enter(std::optional<size_t> layer) {
  if (layer >= first_borrowing_) layer.reset();
  if (layer && layer != current_layer_) {
    invariant(*layer == graph_.layers.size(), "layers are built out of order");
    graph_.layers.push_back({.input = graph_.nodes.size() - 1, .begin = graph_.nodes.size()});
  }
  current_layer_ = layer;
}

Value Builder::add(Op op, std::vector<NodeId> inputs, size_t width) {
  for (const NodeId input : inputs) {
    // What comes before the first layer can be computed again from a row's token.
    invariant(graph_.layers.empty() || input >= graph_.layers.back().input ||
                  input < graph_.layers[0].input,
              "a value other than the residual stream crosses into a layer");
  }
  graph_.nodes.push_back({std::move(op), std::move(inputs), width, current_layer_, current_step_});
  return {this, graph_.nodes.size() - 1};
}

Graph Builder::finish(Value logits, size_t trained_context) {
  invariant(logits.node == graph_.logits() && !graph_.layers.empty(), "the graph is incomplete");
  graph_.trained_context = trained_context;
  return std::move(graph_);
}

}  // namespace sluice
