#include <cmath>

#include "models/blocks.h"
#include "models/families.h"

namespace sluice {

Graph gpt2(const Config& stored) {
  const Config config = stored.with_defaults(R"({
    "vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_layer": 12, "n_head": 12,
    "activation_function": "gelu_new", "layer_norm_epsilon": 1e-5})");
  config.refuse_unless("scale_attn_weights", "true");
  config.refuse_unless("scale_attn_by_inverse_layer_idx", "false");
  config.refuse_unless("add_cross_attention", "false");
  const size_t vocabulary = config.count("vocab_size");
  const size_t positions = config.count("n_positions");
  const size_t width = config.count("n_embd", 1, max_width);
  const size_t mlp_width =
      config.has("n_inner") ? config.count("n_inner", 1, max_width) : 4 * width;
  const size_t heads = config.count("n_head", 1, max_heads);
  if (width % heads != 0 || width / heads > max_head_dim) {
    config.refuse("n_head", "it must cut n_embd into equal heads of at most 1,024 values");
  }
  const KvShape cache{.heads = heads, .head_dim = width / heads};
  const float scale = 1 / std::sqrt(static_cast<float>(cache.head_dim));
  const auto epsilon = static_cast<float>(config.positive("layer_norm_epsilon"));
  const Activation activation = activation_of(config, "activation_function");
  constexpr bool bias = true;

  Builder b;
  Value x = b.embed("wte", vocabulary, width);
  x = x + b.embed_position("wpe", positions, width);
  for (const Scope& layer : b.layers("h", config.count("n_layer", 1, max_layers))) {
    const auto qkv =
        layer.split_linear("attn.c_attn", layer.layer_norm("ln_1", x, epsilon), 3, width, bias);
    x = x +
        layer.linear("attn.c_proj", attend(qkv[0], qkv[1], qkv[2], cache, {scale}), width, bias);
    const Value up =
        layer.linear("mlp.c_fc", layer.layer_norm("ln_2", x, epsilon), mlp_width, bias);
    x = x + layer.linear("mlp.c_proj", activate(activation, up), width, bias);
  }
  const char* head = config.flag("tie_word_embeddings", true) ? "wte" : "lm_head";
  return b.finish(b.linear(head, b.layer_norm("ln_f", x, epsilon), vocabulary), positions);
}

}  // namespace sluice
