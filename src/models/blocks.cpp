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
  if (options.qk_norm) {
    q = layer.rms_norm("self_attn.q_norm", q, decoder.epsilon, decoder.norm_offset, head_dim);
    k = layer.rms_norm("self_attn.k_norm", k, decoder.epsilon, decoder.norm_offset, head_dim);
  }
  q = rope(rotary, q);
  k = rope(rotary, k);
  const Value mixed = attend(q, k, v, {decoder.kv_heads, head_dim, options.window},
                             options.scale.value_or(1 / std::sqrt(static_cast<float>(head_dim))));
  return layer.linear("self_attn.o_proj", mixed, decoder.width, options.output_bias);
}

Value gated_mlp(const Scope& layer, const Decoder& decoder, Value x, Activation activation,
                bool bias) {
  const Value gates = layer.linear("mlp.gate_proj", x, decoder.mlp_width, bias);
  const Value up = layer.linear("mlp.up_proj", x, decoder.mlp_width, bias);
  return layer.linear("mlp.down_proj", gate(activation, gates, up), decoder.width, bias);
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

Windows layer_windows(const Config& config, std::vector<bool> slides) {
  if (config.has("layer_types")) {
    const std::vector<std::string> types = config.texts("layer_types");
    if (types.size() != slides.size()) config.refuse("layer_types", "it needs one entry a layer");
    for (size_t i = 0; i < types.size(); ++i) {
      slides[i] = types[i] == "sliding_attention";
      if (!slides[i] && types[i] != "full_attention") {
        config.refuse("layer_types", "Sluice implements only full_attention and sliding_attention");
      }
    }
  }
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
    x = x + gated_mlp(layer, decoder, decoder.norm(layer, "post_attention_layernorm", x),
                      activation, options.mlp_bias);
  }
  return b.finish(lm_head(b, decoder, x), scaled_context(rope, decoder.max_positions));
}

}  // namespace sluice
