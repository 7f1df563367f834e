#include "models/blocks.h"
#include "models/families.h"
#include "models/rotary.h"

// Qwen3-Next and Qwen3.5: layers of Gated DeltaNet, with gated attention in every fourth.
namespace sluice {
namespace {

constexpr auto defaults = R"({
  "vocab_size": 248320, "hidden_size": 2048, "intermediate_size": 5632, "num_attention_heads": 16,
  "num_key_value_heads": 2, "head_dim": 256, "hidden_act": "silu", "max_position_embeddings": 32768,
  "rms_norm_eps": 1e-6, "partial_rotary_factor": 0.25, "full_attention_interval": 4,
  "linear_conv_kernel_dim": 4, "linear_key_head_dim": 128, "linear_value_head_dim": 128,
  "linear_num_key_heads": 16, "linear_num_value_heads": 32, "moe_intermediate_size": 512,
  "shared_expert_intermediate_size": 512, "norm_topk_prob": true})";

constexpr size_t max_taps = 16;

RecurrentShape recurrent_shape(const Config& config) {
  const RecurrentShape shape{.key_heads = config.count("linear_num_key_heads", 1, max_heads),
                             .value_heads = config.count("linear_num_value_heads", 1, max_heads),
                             .key_dim = config.count("linear_key_head_dim", 1, max_head_dim),
                             .value_dim = config.count("linear_value_head_dim", 1, max_head_dim),
                             .taps = config.count("linear_conv_kernel_dim", 2, max_taps),
                             .tiled = config.flag("linear_value_heads_tiled")};
  if (shape.value_heads % shape.key_heads != 0)
    config.refuse("linear_num_key_heads", "it must divide linear_num_value_heads");
  return shape;
}

Value gated_delta_net(const Scope& layer, const Decoder& decoder, Value x,
                      const RecurrentShape& shape) {
  const Value mixed = layer.linear("linear_attn.in_proj_qkv", x, shape.channels());
  const Value gates = layer.linear("linear_attn.in_proj_z", x, shape.value_width());
  const Value rates = layer.precise_linear("linear_attn.in_proj_a", x, shape.value_heads);
  const Value strengths = layer.precise_linear("linear_attn.in_proj_b", x, shape.value_heads);
  Value y = layer.delta_rule("linear_attn", mixed, rates, strengths, shape);
  y = layer.rms_norm("linear_attn.norm", y, decoder.epsilon, 0, shape.value_dim);
  return layer.linear("linear_attn.out_proj", gate(Activation::silu, gates, y), decoder.width);
}

Graph hybrid_decoder(const Config& config, const std::optional<Mixture>& mixture) {
  config.refuse_unless("hidden_act", R"("silu")");
  config.refuse_unless("attn_output_gate", "true");
  Decoder decoder(config);
  decoder.norm_offset = 1;
  const RecurrentShape shape = recurrent_shape(config);
  const std::vector<bool> is_linear =
      layers_of_type(config, "linear_attention",
                     all_but_every(config.count("full_attention_interval"), decoder.layers));
  const PartialRotary rope = partial_rotary(config, decoder.head_dim, decoder.max_positions);
  const bool bias = config.flag("attention_bias");
  const AttentionOptions attention{
      .qkv_bias = bias, .output_bias = bias, .qk_norm = true, .gated = true};

  Builder b;
  Value x = b.embed("embed_tokens", decoder.vocabulary, decoder.width);
  for (const Scope& layer : b.layers("layers", decoder.layers)) {
    Value y = decoder.norm(layer, "input_layernorm", x);
    x = x + (is_linear[layer.index()] ? gated_delta_net(layer, decoder, y, shape)
                                      : self_attention(layer, decoder, y, rope.rotary, attention));
    y = decoder.norm(layer, "post_attention_layernorm", x);
    x = x + (mixture && mixture->is_in(layer.index())
                 ? mixture->apply(layer, y, Activation::silu)
                 : gated_mlp(layer, "mlp", y, decoder.mlp_width, Activation::silu));
  }
  return b.finish(lm_head(b, decoder, x), rope.context);
}

}  // namespace

Graph qwen3_next(const Config& stored) {
  const Config config = stored
                            .with_defaults(R"({
    "vocab_size": 151936, "num_hidden_layers": 48, "num_experts": 512,
    "num_experts_per_tok": 10})")
                            .with_defaults(defaults);
  return hybrid_decoder(config, Mixture(config, true));
}

Graph qwen3_5(const Config& stored) {
  const Config config = stored
                            .with_defaults(R"({
    "hidden_size": 4096, "intermediate_size": 12288, "num_hidden_layers": 32,
    "num_key_value_heads": 4})")
                            .with_defaults(defaults);
  return hybrid_decoder(config, std::nullopt);
}

Graph qwen3_5_moe(const Config& stored) {
  const Config config = stored
                            .with_defaults(R"({
    "num_hidden_layers": 40, "num_experts": 256, "num_experts_per_tok": 8})")
                            .with_defaults(defaults);
  config.refuse_unless("norm_topk_prob", "true");
  config.refuse_unless("decoder_sparse_step", "1");
  config.refuse_unless("mlp_only_layers", "[]");
  return hybrid_decoder(config, Mixture(config, true));
}

}  // namespace sluice
