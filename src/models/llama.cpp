#include "models/blocks.h"
#include "models/families.h"

namespace sluice {

Graph llama(const Config& stored) {
  const Config config = stored.with_defaults(R"({
    "vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32,
    "num_attention_heads": 32, "hidden_act": "silu", "max_position_embeddings": 2048,
    "rms_norm_eps": 1e-6})");
  const bool bias = config.flag("attention_bias");
  return llama_decoder(config, {.attention = {.qkv_bias = bias, .output_bias = bias},
                                .mlp_bias = config.flag("mlp_bias")});
}

Graph mistral(const Config& stored) {
  const Config config = stored.with_defaults(R"({
    "vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 8, "hidden_act": "silu",
    "max_position_embeddings": 131072, "rms_norm_eps": 1e-6, "sliding_window": 4096})");
  const std::vector slides(Decoder(config).layers, config.has("sliding_window"));
  return llama_decoder(config, {.windows = layer_windows(config, slides)});
}

}  // namespace sluice
