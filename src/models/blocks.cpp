#include "models/blocks.h"

#include <cmath>

#include "base/error.h"
#include "models/rotary.h"

namespace sluice {

Decoder::Decoder(const Config& config)
    : vocabulary(config.count("vocab_size")),
      width(config.count("hidden_size", 1, max_width)),
      mlp_width(config.count("intermediate_size", 1, max_width)),
      layers(config.count("num_hidden_layers", 1, max_layers)),
      heads(config.count("num_attention_heads", 1, max_heads)),
      kv_heads(config.count_or("num_key_value_heads", heads)),
      head_dim(config.count_or("head_dim", width / heads)),
      max_positions(config.count("max_position_embeddings")),
      tied_head(config.flag("tie_word_embeddings")),
      epsilon(static_cast<float>(config.positive("rms_norm_eps"))) {
  if (heads % kv_heads != 0)
    config.refuse("num_key_value_heads", "it must divide num_attention_heads");
  if (head_dim == 0 || head_dim > max_head_dim) {
    fail("This model's head_dim is {}, but it must be from 2 to {}.", head_dim, max_head_dim);
  }
  config.refuse_unless("attn_logit_softcapping", "null");
  config.refuse_unless("final_logit_softcapping", "null");
  config.refuse_unless("use_bidirectional_attention", "false");
  config.refuse_unless("is_causal", "true");
  config.refuse_unless("per_layer_config", "{}");
}

Value self_attention(const Scope& layer, const Decoder& decoder, Value x, const Rotary& rotary,
                     const AttentionOptions& options) {
  const size_t head_dim = decoder.head_dim;
  Value q = layer.linear("self_attn.q_proj", x, decoder.heads * head_dim, options.qkv_bias);
  Value k = layer.linear("self_attn.k_proj", x, decoder.kv_heads * head_dim, options.qkv_bias);
  const Value v = layer.linear("self_attn.v_proj", x, k.width(), options.qkv_bias);
  std::optional<Value> gates;
  if (options.gated) gates = layer.linear("self_attn.q_gate", x, q.width(), options.qkv_bias);
  if (options.qk_norm) {
    q = layer.rms_norm("self_attn.q_norm", q, decoder.epsilon, decoder.norm_offset, head_dim);
    k = layer.rms_norm("self_attn.k_norm", k, decoder.epsilon, decoder.norm_offset, head_dim);
  }
  q = rope(rotary, q, head_dim);
  k = rope(rotary, k, head_dim);
  Attention op{options.scale.value_or(1 / std::sqrt(static_cast<float>(head_dim)))};
  if (options.sinks) op.sinks = layer.weight("self_attn.sinks", {decoder.heads});
  Value mixed = attend(q, k, v, {decoder.kv_heads, head_dim, options.window}, op);
  if (gates) mixed = gate(Activation::sigmoid, *gates, mixed);
  return layer.linear("self_attn.o_proj", mixed, decoder.width, options.output_bias);
}

Value gated_mlp(const Scope& layer, const std::string& module, Value x, size_t hidden,
                Activation activation, bool bias) {
  const Value gates = layer.linear(module + ".gate_proj", x, hidden, bias);
  const Value up = layer.linear(module + ".up_proj", x, hidden, bias);
  return layer.linear(module + ".down_proj", gate(activation, gates, up), x.width(), bias);
}

Value lm_head(const Scope& model, const Decoder& decoder, Value x) {
  return model.linear(decoder.tied_head ? "embed_tokens" : "lm_head",
                      decoder.norm(model, "norm", x), decoder.vocabulary);
}

Activation activation_of(const Config& config, std::string_view key) {
  const std::string name = config.text(key);
  if (name == "silu" || name == "swish") return Activation::silu;
  if (name == "gelu_new" || name == "gelu_pytorch_tanh") return Activation::gelu_tanh;
  config.refuse(key, "Sluice implements only silu, gelu_new and gelu_pytorch_tanh");
}

std::vector<bool> all_but_every(size_t step, size_t layers) {
  std::vector<bool> chosen(layers);
  for (size_t i = 0; i < layers; ++i) chosen[i] = (i + 1) % step != 0;
  return chosen;
}

std::vector<bool> layers_of_type(const Config& config, std::string_view type,
                                 std::vector<bool> otherwise) {
  if (!config.has("layer_types")) return otherwise;
  const std::vector<std::string> types = config.texts("layer_types");
  if (types.size() != otherwise.size()) config.refuse("layer_types", "it needs one entry a layer");
  std::vector<bool> chosen;
  for (const std::string& given : types) {
    if (given != type && given != "full_attention")
      config.refuse("layer_types", fmt::format("this family has only full_attention and {}", type));
    chosen.push_back(given == type);
  }
  return chosen;
}

Windows layer_windows(const Config& config, std::vector<bool> slides) {
  slides = layers_of_type(config, "sliding_attention", std::move(slides));
  Windows windows(slides.size());
  for (size_t i = 0; i < slides.size(); ++i) {
    if (slides[i]) windows[i] = config.count("sliding_window");
  }
  return windows;
}

Graph llama_decoder(const Config& config, LlamaOptions options) {
  const Decoder decoder(config);
  const Config rope = rope_parameters(config);
  const Rotary rotary = make_rotary(rope, config.positive_or("rope_theta", 10000), decoder.head_dim,
                                    decoder.max_positions);
  const Activation activation = activation_of(config, "hidden_act");
  options.windows.resize(decoder.layers);

  Builder b;
  Value x = b.embed("embed_tokens", decoder.vocabulary, decoder.width);
  for (const Scope& layer : b.layers("layers", decoder.layers)) {
    options.attention.window = options.windows[layer.index()];
    x = x + self_attention(layer, decoder, decoder.norm(layer, "input_layernorm", x), rotary,
                           options.attention);
    const Value y = decoder.norm(layer, "post_attention_layernorm", x);
    x = x + (options.mixture && options.mixture->is_in(layer.index())
                 ? options.mixture->apply(layer, y, activation)
                 : gated_mlp(layer, "mlp", y, decoder.mlp_width, activation, options.mlp_bias));
  }
  return b.finish(lm_head(b, decoder, x), scaled_context(rope, decoder.max_positions));
}

}  // namespace sluice
