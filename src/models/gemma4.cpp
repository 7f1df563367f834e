#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/blocks.h"
#include "models/families.h"
#include "models/rotary.h"

namespace sluice {
namespace {

constexpr auto defaults = R"({
  "vocab_size": 262144, "hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 30,
  "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256, "global_head_dim": 512,
  "hidden_activation": "gelu_pytorch_tanh", "max_position_embeddings": 131072,
  "rms_norm_eps": 1e-6, "tie_word_embeddings": true, "sliding_window": 512,
  "vocab_size_per_layer_input": 262144, "hidden_size_per_layer_input": 256,
  "rope_parameters": {
    "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
    "full_attention": {"rope_type": "proportional", "partial_rotary_factor": 0.25,
                       "rope_theta": 1e6}}})";

class Gemma4 {
 public:
  explicit Gemma4(const Config& config)
      : config_(config),
        common_(config.without("final_logit_softcapping")
                    .without("per_layer_config")
                    .without("use_bidirectional_attention")),
        decoder_(common_),
        activation_(activation_of(config, "hidden_activation")),
        windows_(layer_windows(config, all_but_every(6, decoder_.layers))),
        borrowing_(count_or_none("num_kv_shared_layers", decoder_.layers - 1)),
        input_width_(count_or_none("hidden_size_per_layer_input", max_width / decoder_.layers)) {
    // Text is causal even where images are not.
    config.refuse_unless("use_bidirectional_attention", R"("vision")");
    windows_.back().reset();
  }

  Graph build() const {
    Builder b;
    const Value embedded = b.embed("embed_tokens", decoder_.vocabulary, decoder_.width);
    std::optional<Value> inputs;
    if (input_width_ > 0) inputs = inputs_of_layers(b, embedded);
    Value x = embedded * root(decoder_.width);
    for (const Scope& layer : b.layers("layers", decoder_.layers, borrowing_)) {
      const Decoder sizes = sizes_of(layer.index());
      const Value mixed = attention(layer, sizes, sizes.norm(layer, "input_layernorm", x));
      x = x + sizes.norm(layer, "post_attention_layernorm", mixed);
      x = x + sizes.norm(layer, "post_feedforward_layernorm", feed_forward(layer, sizes, x));
      if (inputs) x = x + own_input(layer, x, *inputs);
      x = layer.scale_by("layer_scalar", x);
    }
    Value logits = lm_head(b, decoder_, x);
    if (config_.has("final_logit_softcapping"))
      logits = soft_capped(logits, static_cast<float>(config_.positive("final_logit_softcapping")));
    return b.finish(logits, decoder_.max_positions);
  }

 private:
  static float root(size_t width) { return std::sqrt(static_cast<float>(width)); }

  size_t count_or_none(std::string_view key, size_t most) const {
    return config_.has(key) ? config_.count(key, 0, most) : 0;
  }
  bool borrows(size_t layer) const { return layer + borrowing_ >= decoder_.layers; }
  bool keys_are_values(size_t layer) const {
    return !windows_[layer] && config_.flag("attention_k_eq_v");
  }

  // The last layer of the same kind that has a cache.
  size_t lender_to(size_t layer) const {
    for (size_t lender = decoder_.layers - borrowing_; lender-- > 0;) {
      if (windows_[lender] == windows_[layer]) return lender;
    }
    config_.refuse("num_kv_shared_layers", "a layer of each type must keep its own cache");
  }

  Decoder sizes_of(size_t layer) const {
    // `transformers` pads the numbers with zeros when it saves them.
    const Config each = config_.section("per_layer_config");
    const size_t digits = fmt::formatted_size("{}", decoder_.layers - 1);
    Decoder sizes(common_.overlaid(each.section(std::to_string(layer)))
                      .overlaid(each.section(fmt::format("{:0{}}", layer, digits))));
    if (!config_.has("per_layer_config") && !windows_[layer]) {
      sizes.head_dim = config_.count("global_head_dim", 2, max_head_dim);
      if (keys_are_values(layer) && config_.has("num_global_key_value_heads"))
        sizes.kv_heads = config_.count("num_global_key_value_heads", 1, sizes.heads);
    }
    if (borrows(layer) && config_.flag("use_double_wide_mlp")) sizes.mlp_width *= 2;
    return sizes;
  }

  // Each layer's run of this row is a further input of its own, which depends on the token alone.
  Value inputs_of_layers(const Scope& model, Value embedded) const {
    const size_t width = decoder_.layers * input_width_;
    const Value projected = model.rms_norm(
        "per_layer_projection_norm", model.linear("per_layer_model_projection", embedded, width),
        decoder_.epsilon, 0, input_width_);
    const size_t rows = config_.count("vocab_size_per_layer_input", decoder_.vocabulary);
    return (projected + model.embed("embed_tokens_per_layer", rows, width) * root(input_width_)) *
           (1 / std::numbers::sqrt2_v<float>);
  }

  Value own_input(const Scope& layer, Value x, Value inputs) const {
    const Value own = rearrange({inputs}, {1, {{0, layer.index() * input_width_, input_width_}}});
    const Value gated =
        gate(activation_, layer.linear("per_layer_input_gate", x, input_width_), own);
    return decoder_.norm(layer, "post_per_layer_input_norm",
                         layer.linear("per_layer_projection", gated, decoder_.width));
  }

  Value attention(const Scope& layer, const Decoder& sizes, Value x) const {
    const size_t index = layer.index();
    const size_t dim = sizes.head_dim;
    const bool bias = config_.flag("attention_bias");
    const Rotary rotary =
        make_rotary(config_.section("rope_parameters")
                        .section(windows_[index] ? "sliding_attention" : "full_attention"),
                    windows_[index] ? 1e4 : 1e6, dim, sizes.max_positions);
    const auto turned = [&](const char* norm, Value heads) {
      return rope(rotary, layer.rms_norm(norm, heads, sizes.epsilon, 0, dim), dim);
    };
    const auto projected = [&](Value mixed) {
      return layer.linear("self_attn.o_proj", mixed, decoder_.width, bias);
    };
    Value q = layer.linear("self_attn.q_proj", x, sizes.heads * dim, bias);
    if (borrows(index)) {
      const size_t lender = lender_to(index);
      if (const Decoder lent = sizes_of(lender); lent.heads != sizes.heads || lent.head_dim != dim)
        config_.refuse("num_kv_shared_layers", "layers that share a cache need the same heads");
      return projected(attend_to(lender, turned("self_attn.q_norm", q), 1));
    }
    Value k = layer.linear("self_attn.k_proj", x, sizes.kv_heads * dim, bias);
    Value v = keys_are_values(index) ? k : layer.linear("self_attn.v_proj", x, k.width(), bias);
    q = turned("self_attn.q_norm", q);
    v = unit_norm(v, dim, sizes.epsilon);
    k = turned("self_attn.k_norm", k);
    return projected(attend(q, k, v, {sizes.kv_heads, dim, windows_[index]}, {1}));
  }

  Value feed_forward(const Scope& layer, const Decoder& sizes, Value x) const {
    Value dense = gated_mlp(layer, "mlp", sizes.norm(layer, "pre_feedforward_layernorm", x),
                            sizes.mlp_width, activation_);
    if (!config_.flag("enable_moe_block")) return dense;
    dense = sizes.norm(layer, "post_feedforward_layernorm_1", dense);
    const size_t experts = config_.count("num_experts", 1, max_experts / decoder_.layers);
    const Value scores = layer.precise_linear(
        "router.proj", layer.rms_norm_by("router.scale", x, sizes.epsilon) * (1 / root(x.width())),
        experts);
    const Experts op{.active = config_.count("top_k_experts", 1, experts),
                     .renormalises = true,
                     .activation = activation_,
                     .scales = layer.weight("router.per_expert_scale", {experts})};
    const Value routed =
        layer.experts("experts", sizes.norm(layer, "pre_feedforward_layernorm_2", x), scores,
                      config_.count("moe_intermediate_size", 1, max_width), op);
    return dense + sizes.norm(layer, "post_feedforward_layernorm_2", routed);
  }

  Config config_;
  Config common_;  // without the keys that Decoder would refuse
  Decoder decoder_;
  Activation activation_;
  Windows windows_;
  size_t borrowing_;
  size_t input_width_;
};

}  // namespace

Graph gemma4(const Config& stored) { return Gemma4(stored.with_defaults(defaults)).build(); }

Graph gemma4_unified(const Config& stored) {
  return gemma4(
      stored.without("hidden_size_per_layer_input").without("enable_moe_block").with_defaults(R"({
    "max_position_embeddings": 262144, "sliding_window": 1024, "hidden_size_per_layer_input": 0})"));
}

}  // namespace sluice
