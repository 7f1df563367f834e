#include <cmath>

#include "models/blocks.h"
#include "models/families.h"
#include "models/rotary.h"

namespace sluice {

Graph gemma3(const Config& stored) {
  const Config config = stored.with_defaults(R"({
    "vocab_size": 262208, "hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 26,
    "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
    "hidden_activation": "gelu_pytorch_tanh", "max_position_embeddings": 131072,
    "rms_norm_eps": 1e-6, "tie_word_embeddings": true, "query_pre_attn_scalar": 256,
    "sliding_window": 4096, "sliding_window_pattern": 6})");
  Decoder decoder(config);
  decoder.norm_offset = 1;
  const Activation activation = activation_of(config, "hidden_activation");

  const Windows windows =
      layer_windows(config, all_but_every(config.count("sliding_window_pattern"), decoder.layers));

  // Older configs have rope_theta and rope_scaling, which apply to the full layers alone.
  const Config by_type = config.section("rope_parameters");
  if (by_type.has("rope_type") || by_type.has("rope_theta")) {
    config.refuse("rope_parameters",
                  "Gemma 3 needs them under full_attention and sliding_attention");
  }
  config.refuse_unless("partial_rotary_factor", "1");
  const Rotary full =
      make_rotary(by_type.section("full_attention").overlaid(config.section("rope_scaling")),
                  config.positive_or("rope_theta", 1e6), decoder.head_dim, decoder.max_positions);
  const Rotary local = make_rotary(by_type.section("sliding_attention"),
                                   config.positive_or("rope_local_base_freq", 1e4),
                                   decoder.head_dim, decoder.max_positions);

  const bool bias = config.flag("attention_bias");
  AttentionOptions attention{
      .qkv_bias = bias,
      .output_bias = bias,
      .qk_norm = true,
      .scale = static_cast<float>(1 / std::sqrt(config.positive("query_pre_attn_scalar")))};

  Builder b;
  Value x = b.embed("embed_tokens", decoder.vocabulary, decoder.width) *
            std::sqrt(static_cast<float>(decoder.width));
  for (const Scope& layer : b.layers("layers", decoder.layers)) {
    attention.window = windows[layer.index()];
    Value y = decoder.norm(layer, "input_layernorm", x);
    y = self_attention(layer, decoder, y, attention.window ? local : full, attention);
    x = x + decoder.norm(layer, "post_attention_layernorm", y);
    y = gated_mlp(layer, "mlp", decoder.norm(layer, "pre_feedforward_layernorm", x),
                  decoder.mlp_width, activation);
    x = x + decoder.norm(layer, "post_feedforward_layernorm", y);
  }
  return b.finish(lm_head(b, decoder, x), decoder.max_positions);
}

}  // namespace sluice
