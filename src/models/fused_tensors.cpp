#include "models/fused_tensors.h"

#include <fmt/format.h>

namespace sluice {
namespace {

// One layer's tensors.
class Splitter {
 public:
  Splitter(Tensors& tensors, size_t layer)
      : tensors_(tensors), prefix_(fmt::format("layers.{}.", layer)) {}

  // Each head's queries are followed by its gates.
  void gated_attention(size_t heads, size_t head_dim) {
    for (const std::string suffix : {".weight", ".bias"}) {
      const auto fused = take("self_attn.q_proj" + suffix, 2 * heads * head_dim);
      add("self_attn.q_proj" + suffix, fused, {{0, head_dim, heads, 2 * head_dim}});
      add("self_attn.q_gate" + suffix, fused, {{head_dim, head_dim, heads, 2 * head_dim}});
    }
  }

  // Qwen3-Next lists, for each key head, all that belongs to it.
  void linear_attention(const RecurrentShape& shape) {
    const size_t heads = shape.key_heads;
    const size_t key = shape.key_dim;
    const size_t values = shape.value_width() / heads;
    const size_t stride = 2 * (key + values);
    const auto qkvz = take("linear_attn.in_proj_qkvz.weight", heads * stride);
    add("linear_attn.in_proj_qkv.weight", qkvz,
        {{0, key, heads, stride}, {key, key, heads, stride}, {2 * key, values, heads, stride}});
    add("linear_attn.in_proj_z.weight", qkvz, {{2 * key + values, values, heads, stride}});

    const size_t group = shape.value_heads / heads;
    const auto ba = take("linear_attn.in_proj_ba.weight", 2 * shape.value_heads);
    add("linear_attn.in_proj_b.weight", ba, {{0, group, heads, 2 * group}});
    add("linear_attn.in_proj_a.weight", ba, {{group, group, heads, 2 * group}});
    reshape("linear_attn.conv1d.weight", {shape.channels(), 1, shape.taps},
            {shape.channels(), shape.taps});
  }

  // Each head's rows for keys are followed by those for values. The first go to the queries.
  void latent_attention(size_t heads, size_t key_dim, size_t latent) {
    const auto found = tensors_.find(prefix_ + "self_attn.kv_b_proj.weight");
    if (found == tensors_.end()) return;
    const StoredTensor stored = found->second.stored;
    if (stored.shape.size() != 2 || stored.shape[0] / heads <= key_dim || stored.shape[1] != latent)
      return;
    const size_t stride = stored.shape[0] / heads;
    tensors_[prefix_ + "self_attn.k_b_proj.weight"] = {
        .stored = stored, .runs = {{0, key_dim, heads, stride}}, .transposes_runs = true};
    tensors_[prefix_ + "self_attn.v_b_proj.weight"] = {
        .stored = stored, .runs = {{key_dim, stride - key_dim, heads, stride}}};
  }

  // `module` is the experts' own, with its dot.
  void experts(const std::string& module, size_t count, size_t hidden, size_t width) {
    const std::vector<std::string> gate_and_up = {"gate_proj", "up_proj"};
    const bool interleaves = tensors_.contains(prefix_ + module + "gate_up_proj_bias");
    for (const Stack& stack : {Stack{module, "gate_up_proj", gate_and_up, count, hidden, width},
                               Stack{module, "gate_proj", {"gate_proj"}, count, hidden, width},
                               Stack{module, "up_proj", {"up_proj"}, count, hidden, width},
                               Stack{module, "down_proj", {"down_proj"}, count, width, hidden}}) {
      if (interleaves) {
        interleaved_experts(stack);
      } else {
        for (const char* suffix : {"", ".weight"})
          split(stack, suffix, ".weight", {stack.columns}, false);
        split(stack, ".bias", ".bias", {}, false);
      }
    }
    reshape("mlp.shared_expert_gate.weight", {width}, {1, width});
  }

 private:
  // All experts' matrices of one kind, or of two.
  struct Stack {
    std::string module;
    std::string name;
    std::vector<std::string> parts;
    size_t count;
    size_t rows;
    size_t columns;

    size_t rows_each() const { return parts.size() * rows; }
    std::string part_name(size_t expert, size_t part, std::string_view suffix) const {
      return fmt::format("{}{}.{}{}", module, expert, parts[part], suffix);
    }
  };

  // `row` is the shape of a row, which for a bias is empty.
  void split(const Stack& stack, const std::string& stored_suffix, std::string_view suffix,
             const std::vector<size_t>& row, bool interleaves) {
    const std::string name = stack.module + stack.name + stored_suffix;
    const size_t parts = stack.parts.size();
    std::vector<size_t> from = {stack.count, stack.rows_each()};
    std::vector<size_t> to = {stack.count * stack.rows_each()};
    for (std::vector<size_t>* shape : {&from, &to})
      shape->insert(shape->end(), row.begin(), row.end());
    if (!reshape(name, from, to)) return;
    const auto stacked = take(name, to[0]);
    for (size_t i = 0; i < stack.count * parts; ++i) {
      add(stack.part_name(i / parts, i % parts, suffix), stacked,
          {interleaves ? RowRuns{i / parts * stack.rows_each() + i % parts, 1, stack.rows, parts}
                       : RowRuns{i * stack.rows, stack.rows}});
    }
  }

  // gpt-oss's safetensors alternate the rows of gate and up. A matrix is inputs by outputs, unless
  // it is MXFP4.
  void interleaved_experts(const Stack& stack) {
    const std::string name = stack.module + stack.name;
    split(stack, "_bias", ".bias", {}, true);
    join_mxfp4(name, {stack.count, stack.rows_each(), stack.columns});
    split(stack, "_blocks", ".weight", {stack.columns}, true);

    const std::vector shape = {stack.count, stack.columns, stack.rows_each()};
    const CheckpointTensor* floats = find(name, shape);
    if (!floats || !floats->stored.format) return;
    StoredTensor stored = floats->stored;
    tensors_.erase(prefix_ + name);
    stored.shape = {stack.rows_each(), stack.columns};
    for (size_t expert = 0; expert < stack.count; ++expert, stored.offset += stored_bytes(stored)) {
      for (size_t part = 0; part < stack.parts.size(); ++part) {
        tensors_[prefix_ + stack.part_name(expert, part, ".weight")] = {
            .stored = stored,
            .transposed = true,
            .runs = {{part, 1, stack.rows, stack.parts.size()}}};
      }
    }
  }

  void join_mxfp4(const std::string& name, const std::vector<size_t>& shape) {
    const size_t block = traits(Format::mxfp4).block_values;
    CheckpointTensor* nibbles =
        find(name + "_blocks", {shape[0], shape[1], shape[2] / block, block / 2});
    const CheckpointTensor* exponents =
        find(name + "_scales", {shape[0], shape[1], shape[2] / block});
    if (!nibbles || !exponents || shape[2] % block != 0 || nibbles->stored.type != "U8" ||
        exponents->stored.type != "U8")
      return;
    nibbles->stored.format = Format::mxfp4;
    nibbles->stored.shape = shape;
    nibbles->exponents = exponents->stored;
  }

  CheckpointTensor* find(const std::string& name, const std::vector<size_t>& shape) {
    const auto found = tensors_.find(prefix_ + name);
    return found != tensors_.end() && found->second.stored.shape == shape ? &found->second
                                                                          : nullptr;
  }

  bool reshape(const std::string& name, const std::vector<size_t>& from, std::vector<size_t> to) {
    CheckpointTensor* tensor = find(name, from);
    if (tensor) tensor->stored.shape = std::move(to);
    return tensor != nullptr;
  }

  std::optional<CheckpointTensor> take(const std::string& name, size_t rows) {
    const auto found = tensors_.find(prefix_ + name);
    if (found == tensors_.end()) return std::nullopt;
    const std::vector<size_t> shape = found->second.shape();
    if (shape.empty() || shape[0] != rows) return std::nullopt;
    return std::move(tensors_.extract(found).mapped());
  }

  void add(const std::string& name, const std::optional<CheckpointTensor>& fused,
           std::vector<RowRuns> runs) {
    if (fused)
      tensors_[prefix_ + name] = {
          .stored = fused->stored, .runs = std::move(runs), .exponents = fused->exponents};
  }

  Tensors& tensors_;
  std::string prefix_;
};

}  // namespace

Tensors with_fused_tensors_split(Tensors tensors, const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Experts>(&node.op)) {
      const Weight& up = graph.weights[op->up(0)];
      const size_t start = fmt::formatted_size("layers.{}.", *up.layer);
      Splitter(tensors, *up.layer)
          .experts(up.name.substr(start, up.name.rfind("0.up_proj") - start),
                   graph.nodes[node.inputs[1]].width, up.rows, node.width);
    }
    if (!node.layer) continue;
    const Layer& layer = graph.layers[*node.layer];
    Splitter splitter(tensors, *node.layer);
    if (std::holds_alternative<DeltaRule>(node.op)) {
      splitter.linear_attention(*layer.recurrent);
    } else if (const auto* heads = std::get_if<HeadLinear>(&node.op);
               heads && graph.weights[heads->weight].name.ends_with(".k_b_proj.weight")) {
      splitter.latent_attention(heads->heads, graph.weights[heads->weight].columns,
                                node.width / heads->heads);
    } else if (const auto* product = std::get_if<Linear>(&node.op);
               product && graph.weights[product->weight].name.ends_with(".q_gate.weight")) {
      splitter.gated_attention(node.width / layer.cache.head_dim, layer.cache.head_dim);
    }
  }
  return tensors;
}

}  // namespace sluice
