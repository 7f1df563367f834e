#include "models/blocks.h"
#include "models/families.h"
#include "models/rotary.h"

namespace sluice {
namespace {

constexpr auto defaults = R"({
  "vocab_size": 201088, "hidden_size": 2880, "intermediate_size": 2880, "num_hidden_layers": 36,
  "num_attention_heads": 64, "num_key_value_heads": 8, "head_dim": 64, "sliding_window": 128,
  "max_position_embeddings": 131072, "rms_norm_eps": 1e-5, "attention_bias": true,
  "num_local_experts": 128, "num_experts_per_tok": 4, "swiglu_limit": 7, "swiglu_alpha": 1.702,
  "rope_parameters": {"rope_type": "yarn", "factor": 32, "truncate": false,
                      "original_max_position_embeddings": 4096}})";

// The released files hold the experts' matrices as they were trained.
void keep_experts_in_mxfp4(const Config& config, Graph& graph) {
  const Config stored_as = config.section("quantization_config");
  if (!stored_as.has("quant_method") || stored_as.text("quant_method") != "mxfp4") return;
  for (const Node& node : graph.nodes) {
    const auto* op = std::get_if<Experts>(&node.op);
    if (!op) continue;
    for (const WeightId id : {op->gate(0), op->up(0), op->down(0)}) {
      Weight& weight = graph.weights[id];
      if (weight.columns % traits(Format::mxfp4).block_values != 0)
        config.refuse("quantization_config", "MXFP4 needs widths that are multiples of 32");
      weight.trained_format = Format::mxfp4;
    }
  }
}

}  // namespace

Graph gpt_oss(const Config& stored) {
  const Config config = stored.with_defaults(defaults);
  const Decoder decoder(config);
  const Config rope = rope_parameters(config);
  const Rotary rotary = make_rotary(rope, config.positive_or("rope_theta", 150000),
                                    decoder.head_dim, decoder.max_positions);
  const Windows windows = layer_windows(config, all_but_every(2, decoder.layers));
  const bool bias = config.flag("attention_bias");
  const size_t experts =
      config.count(config.has("num_experts") ? "num_experts" : "num_local_experts", 1,
                   max_experts / decoder.layers);
  const Experts mixture{
      .active = config.count("num_experts_per_tok", 1, experts),
      .renormalises = true,
      .clamping = Experts::Clamping{static_cast<float>(config.positive("swiglu_limit")),
                                    static_cast<float>(config.positive("swiglu_alpha"))},
      .has_biases = true};

  Builder b;
  Value x = b.embed("embed_tokens", decoder.vocabulary, decoder.width);
  for (const Scope& layer : b.layers("layers", decoder.layers)) {
    x = x + self_attention(layer, decoder, decoder.norm(layer, "input_layernorm", x), rotary,
                           {.qkv_bias = bias,
                            .output_bias = bias,
                            .sinks = true,
                            .window = windows[layer.index()]});
    const Value y = decoder.norm(layer, "post_attention_layernorm", x);
    x = x + layer.experts("mlp.experts", y, layer.precise_linear("mlp.router", y, experts, true),
                          decoder.mlp_width, mixture);
  }
  Graph graph = b.finish(lm_head(b, decoder, x), scaled_context(rope, decoder.max_positions));
  keep_experts_in_mxfp4(config, graph);
  return graph;
}

}  // namespace sluice
