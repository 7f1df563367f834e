#include "models/blocks.h"
#include "models/families.h"

namespace sluice {
namespace {

constexpr auto defaults = R"({
  "vocab_size": 151936, "hidden_size": 4096, "intermediate_size": 22016, "num_hidden_layers": 32,
  "num_attention_heads": 32, "num_key_value_heads": 32, "hidden_act": "silu",
  "max_position_embeddings": 32768, "rms_norm_eps": 1e-6, "sliding_window": 4096,
  "max_window_layers": 28})";

Windows windows_of(const Config& config) {
  std::vector<bool> slides(Decoder(config).layers);
  if (config.flag("use_sliding_window") && config.has("sliding_window")) {
    for (size_t i = config.count("max_window_layers", 0); i < slides.size(); ++i) slides[i] = true;
  }
  return layer_windows(config, slides);
}

AttentionOptions qwen3_attention(const Config& config) {
  const bool bias = config.flag("attention_bias");
  return {.qkv_bias = bias, .output_bias = bias, .qk_norm = true};
}

}  // namespace

Graph qwen2(const Config& stored) {
  const Config config = stored.with_defaults(defaults);
  return llama_decoder(config, {.attention = {.qkv_bias = true}, .windows = windows_of(config)});
}

Graph qwen3(const Config& stored) {
  const Config config = stored.with_defaults(defaults).with_defaults(R"({"head_dim": 128})");
  return llama_decoder(config,
                       {.attention = qwen3_attention(config), .windows = windows_of(config)});
}

Graph qwen3_moe(const Config& stored) {
  const Config config = stored
                            .with_defaults(R"({
    "hidden_size": 2048, "intermediate_size": 6144, "num_hidden_layers": 24,
    "num_key_value_heads": 4, "moe_intermediate_size": 768, "num_experts_per_tok": 8,
    "num_experts": 128})")
                            .with_defaults(defaults);
  config.refuse_unless("use_sliding_window", "false");
  return llama_decoder(config,
                       {.attention = qwen3_attention(config), .mixture = Mixture(config, false)});
}

}  // namespace sluice
