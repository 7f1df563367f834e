#include "dataflow/lower.h"

#include <map>
#include <numeric>

#include "base/sizes.h"
#include "dataflow/arithmetic.h"
#include "dataflow/printer.h"
#include "dataflow/support.h"

namespace sluice::dataflow {
namespace {

using Kind = Tensor::Kind;
using Step = Pointwise::Step;

// The vocabulary is padded, so that any number of lanes divides it.
constexpr size_t logit_unit = 128;

// "q_proj" of "layers.3.self_attn.q_proj.weight".
std::string module_name(const Weight& weight) {
  const std::string path = weight.name.substr(0, weight.name.rfind('.'));
  return path.substr(path.rfind('.') + 1);
}

// Adds the kernels of one layer, or of the head.
class Lowering {
 public:
  Lowering(const Graph& graph, Design& design, std::optional<size_t> layer)
      : graph_(graph), design_(design), layer_(layer) {}

  void run() {
    NodeId end = layer_ ? graph_.layers[*layer_].begin : head_begin(graph_);
    values_[end - 1] = load("residual", Design::residual);
    for (; end < graph_.nodes.size() && graph_.nodes[end].layer == layer_; ++end) {
      id_ = end;
      if (!values_.contains(id_))
        values_[id_] = std::visit([&](const auto& op) { return lowered(op); }, node().op);
    }
    store(layer_ ? Design::residual : Design::logits, values_.at(end - 1));
  }

 private:
  const Node& node() const { return graph_.nodes[id_]; }
  Port input(size_t i = 0) const { return values_.at(node().inputs[i]); }

  size_t width_of(Port port) const {
    const Kernel& kernel = design_.kernels[port.kernel];
    return kernel.as<Chunk>() ? kernel.as<Chunk>()->parts[port.index] : kernel.width;
  }

  Port add(const std::string& name, KernelOp op, size_t width, const std::vector<Port>& inputs,
           size_t lanes = 1) {
    Kernel kernel{name, std::move(op), width, {}, !layer_, lanes};
    for (const Port port : inputs) kernel.inputs.push_back({port});
    return {design_.add(std::move(kernel))};
  }

  Port step(const std::string& name, Step step, const std::vector<Port>& inputs,
            Activation activation = Activation::silu) {
    return add(name, Pointwise{{step}, activation}, width_of(inputs[0]), inputs);
  }

  TensorId declare(Tensor tensor) {
    for (WeightId& id : tensor.weights) id -= layer_.value_or(0) * design_.layers.weight_stride;
    tensor.name = unique_name(tensor.name, design_.tensors);
    design_.tensors.push_back(std::move(tensor));
    return design_.tensors.size() - 1;
  }

  Port load(const std::string& name, TensorId tensor) {
    return add("load_" + name, Load{tensor}, design_.tensors[tensor].width, {});
  }
  Port load(const Tensor& tensor) { return load(tensor.name, declare(tensor)); }

  void store(TensorId tensor, Port value) {
    const Tensor& stored = design_.tensors[tensor];
    add("store_" + stored.name, Store{tensor}, stored.width, {value});
  }

  Port scaled(const std::string& name, Port x, WeightId weight, float offset) {
    return step(
        name + "_scale", Step::multiply,
        {x, load({name + "_weight", Kind::vector, Element::fixed, width_of(x), {weight}, offset})});
  }

  Port biased(const std::string& name, Port x, WeightId bias) {
    return step(name + "_add", Step::add,
                {x, load({name + "_bias", Kind::vector, Element::fixed, width_of(x), {bias}})});
  }

  Port lowered(const Add&) {
    // The later value goes first, where it can fuse with the kernel that made it.
    const bool is_first_later = node().inputs[0] > node().inputs[1];
    return step("add", Step::add, {input(is_first_later ? 0 : 1), input(is_first_later ? 1 : 0)});
  }

  Port lowered(const RmsNorm& op) {
    const Weight& weight = graph_.weights[op.weight];
    const std::string name = module_name(weight);
    return scaled(name, add(name, Normalise{weight.rows, op.epsilon}, node().width, {input()}),
                  op.weight, op.offset);
  }

  Port lowered(const LayerNorm& op) {
    const std::string name = module_name(graph_.weights[op.weight]);
    Port x = add(name + "_centre", Centre{}, node().width, {input()});
    x = add(name, Normalise{node().width, op.epsilon}, node().width, {x});
    return biased(name, scaled(name, x, op.weight, 0), op.bias);
  }

  // The products of one input become one. The last comes first, so that keys and values are on
  // their way to the cache while the queries are made.
  std::vector<NodeId> sibling_products(Format format) const {
    std::vector<NodeId> siblings;
    for (NodeId id = id_; id < graph_.nodes.size() && graph_.nodes[id].layer == layer_; ++id) {
      const auto* op = std::get_if<Linear>(&graph_.nodes[id].op);
      if (op && graph_.nodes[id].inputs == node().inputs &&
          graph_.weights[op->weight].format == format)
        siblings.insert(siblings.begin(), id);
    }
    return siblings;
  }

  bool feed_one_gate(const std::vector<NodeId>& products) const {
    return std::ranges::any_of(graph_.nodes, [&](const Node& user) {
      return std::holds_alternative<Gate>(user.op) &&
             std::ranges::is_permutation(user.inputs, products);
    });
  }

  Port lowered(const Linear& first) {
    const Weight& weight = graph_.weights[first.weight];
    const std::vector<NodeId> products = sibling_products(weight.format);
    const auto linear = [&](NodeId id) { return std::get<Linear>(graph_.nodes[id].op); };
    Chunk chunk{.interleaves = feed_one_gate(products)};
    std::vector<WeightId> weights;
    std::string name;
    for (const NodeId id : products) {
      chunk.parts.push_back(round_up(graph_.nodes[id].width, layer_ ? 1 : logit_unit));
      weights.push_back(linear(id).weight);
      const std::string own = layer_ ? module_name(graph_.weights[weights.back()]) : "head";
      if (name != own) name = name.empty() ? own : own.substr(0, own.find('_') + 1).append(name);
    }
    const size_t width = std::reduce(chunk.parts.begin(), chunk.parts.end());
    const Multiply op{weight.columns, weight.format == Format::q4_0 ? 4U : 8U};
    const Port codes = add(name + "_codes", Quantise{}, op.columns, {input()});
    const Port matrix =
        load({name, Kind::matrix, Element::byte, width * row_bytes(weight.format, op.columns),
              weights, 0, chunk.interleaves});
    Port out = add(name, op, width, {codes, matrix}, 2);
    if (products.size() > 1) out = add(name + "_chunk", chunk, width, {out}, 2);
    for (size_t i = 0; i < products.size(); ++i) {
      const Port part{out.kernel, i};
      const auto bias = linear(products[i]).bias;
      values_[products[i]] = bias ? biased(module_name(graph_.weights[*bias]), part, *bias) : part;
    }
    return values_[id_];
  }

  Port lowered(const Activate& op) {
    return step("activate", Step::activate, {input()}, op.activation);
  }

  Port lowered(const Gate& op) {
    return step("gate", Step::multiply,
                {step("activate", Step::activate, {input(0)}, op.activation), input(1)});
  }

  Port lowered(const Rope& op) {
    if (!turns_) turns_ = declare({"turns", Kind::turns, Element::turn, op.head_dim / 2});
    return add("rope", Rotate{op.head_dim}, node().width, {input(), load("turns", *turns_)});
  }

  Port lowered(const StoreKv&) {
    for (const std::string name : {"keys", "values"}) {
      const Port x = step(name, Step::shorten, {input(cached_.size())});
      const TensorId tensor = declare({name, Kind::cache, Element::short_float, width_of(x)});
      store(tensor, x);
      cached_.push_back(load(name, tensor));
    }
    return {};
  }

  Port lowered(const Attention& op) {
    const KvShape& cache = graph_.layers[layer_.value()].cache;
    return add("attention", Attend{cache.heads, cache.head_dim, op.scale}, node().width,
               {step("queries", Step::shorten, {input()}), cached_.at(0), cached_.at(1)});
  }

  static Port lowered(const Refused auto&) { throw std::logic_error("an op was not refused"); }

  const Graph& graph_;
  Design& design_;
  std::optional<size_t> layer_;
  NodeId id_ = 0;
  std::map<NodeId, Port> values_;
  std::optional<TensorId> turns_;
  std::vector<Port> cached_;
};

Layers layers_of(const Graph& graph) {
  Layers layers{.weight_stride = static_cast<size_t>(
                    std::ranges::count(graph.weights, std::optional<size_t>(0), &Weight::layer))};
  for (const Layer& layer : graph.layers) {
    layers.is_local.push_back(layer.cache.window.has_value());
    if (!layer.cache.window) continue;
    if (layers.window != 0 && layers.window != layer.cache.window)
      fail("This model's layers have windows of several sizes, but a design has only one.");
    layers.window = *layer.cache.window;
  }
  for (const Node& node : graph.nodes) {
    const auto* rope = std::get_if<Rope>(&node.op);
    if (!rope) continue;
    auto& rotary = layers.is_local[node.layer.value()] ? layers.local_rotary : layers.rotary;
    if (rotary.value_or(rope->rotary) != rope->rotary)
      fail(
          "This model's layers differ in their RoPE, but a design has one for each kind of layer.");
    rotary = rope->rotary;
  }
  return layers;
}

}  // namespace

Graph with_hardware_formats(Graph graph) {
  for (Weight& weight : graph.weights) {
    if (weight.is_matrix() && !weight.layer && !weight.stays_f32 &&
        weight.columns % block_values == 0)
      weight.format = Format::q8_0;
  }
  return graph;
}

Design lower(const Graph& graph, size_t context) {
  check_support(graph, context);
  const Design empty{.layers = layers_of(graph),
                     .context = context,
                     .tensors = {{"residual", Kind::rows, Element::fixed, graph.residual_width()},
                                 {"logits", Kind::rows, Element::fixed,
                                  round_up(graph.vocabulary(), logit_unit)}}};
  const auto block_of = [&](size_t layer) {
    Design block = empty;
    Lowering(graph, block, layer).run();
    return block;
  };
  Design design = block_of(0);
  const std::string first = to_string(design);
  for (size_t layer = 1; layer < graph.layers.size(); ++layer) {
    if (to_string(block_of(layer)) == first) continue;
    fail(
        "Layer {} differs from layer 0, but one block of hardware serves them all. If only their "
        "formats differ, add --quant q4_0 or --quant q8_0.",
        layer);
  }
  Lowering(graph, design, std::nullopt).run();
  design.sort();
  return design;
}

}  // namespace sluice::dataflow
