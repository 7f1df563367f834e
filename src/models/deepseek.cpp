#include <cmath>

#include "models/blocks.h"
#include "models/families.h"
#include "models/rotary.h"

namespace sluice {
namespace {

constexpr auto defaults = R"({
  "vocab_size": 129280, "hidden_size": 7168, "intermediate_size": 18432,
  "moe_intermediate_size": 2048, "num_hidden_layers": 61, "num_attention_heads": 128,
  "n_shared_experts": 1, "n_routed_experts": 256, "routed_scaling_factor": 2.5,
  "kv_lora_rank": 512, "q_lora_rank": 1536, "qk_rope_head_dim": 64, "v_head_dim": 128,
  "qk_nope_head_dim": 128, "n_group": 8, "topk_group": 4, "num_experts_per_tok": 8,
  "norm_topk_prob": true, "hidden_act": "silu", "max_position_embeddings": 163840,
  "rms_norm_eps": 1e-6, "index_topk": 2048, "index_head_dim": 128, "index_n_heads": 64,
  "first_k_dense_replace": 3})";

// `transformers` gives the norms inside attention this, whatever the config says.
constexpr float inner_epsilon = 1e-6f;

// All heads share one latent key. A head's matrix for keys is applied to its query instead, and its
// matrix for values to the result, so the cache holds the latent alone.
class LatentAttention {
 public:
  LatentAttention(const Config& config, const Decoder& decoder)
      : config_(config),
        heads_(decoder.heads),
        turned_(config.count("qk_rope_head_dim", 2, max_head_dim / 2)),
        plain_(config.count("qk_nope_head_dim", 1, max_head_dim)),
        latent_(config.count("kv_lora_rank", 1, max_head_dim - turned_)),
        rotary_(make_rotary(rope_parameters(config), config.positive_or("rope_theta", 10000),
                            turned_, decoder.max_positions)) {}

  Value apply(const Scope& layer, Value x) const {
    const auto normed = [&](const char* module, Value y) {
      return layer.rms_norm(module, y, inner_epsilon);
    };
    const Value small_query =
        normed("self_attn.q_a_layernorm",
               layer.linear("self_attn.q_a_proj", x, config_.count("q_lora_rank", 1, max_width)));
    const Value q = layer.linear("self_attn.q_b_proj", small_query, heads_ * (plain_ + turned_));
    const Value kv = layer.linear("self_attn.kv_a_proj_with_mqa", x, latent_ + turned_);
    const Value queries = turned_with(
        heads_, q, plain_,
        layer.head_linear("self_attn.k_b_proj", part(heads_, q, 0, plain_), heads_, latent_));
    const Value key =
        turned_with(1, kv, latent_, normed("self_attn.kv_a_layernorm", part(1, kv, 0, latent_)));
    const auto scale =
        static_cast<float>(score_growth(rope_parameters(config_)) / std::sqrt(plain_ + turned_));
    const Value mixed =
        attend(queries, key, key, {1, key.width()}, {scale}, indexer(layer, x, small_query));
    const Value values =
        layer.head_linear("self_attn.v_b_proj", part(heads_, mixed, turned_, latent_), heads_,
                          config_.count("v_head_dim", 1, max_head_dim));
    return layer.linear("self_attn.o_proj", values, x.width());
  }

 private:
  static Value part(size_t heads, Value x, size_t first, size_t count) {
    return rearrange({x}, {heads, {{0, first, count}}});
  }

  // Each head's interleaved pairs from `first` on, turned, and then its latent.
  Value turned_with(size_t heads, Value pairs, size_t first, Value latent) const {
    const size_t half = turned_ / 2;
    const Rearrange halves{heads, {{0, first, half, 2}, {0, first + 1, half, 2}, {1, 0, latent_}}};
    return rope(rotary_, rearrange({pairs, latent}, halves), turned_ + latent_);
  }

  // Its constant factors change no ranking, and are left out.
  Value indexer(const Scope& layer, Value x, Value small_query) const {
    const size_t heads = config_.count("index_n_heads", 1, max_heads);
    const size_t dim = config_.count("index_head_dim", turned_, max_head_dim);
    layer.begin_step(MemoryStep::prepare);
    const Value key =
        rope(rotary_,
             layer.layer_norm("self_attn.indexer.k_norm",
                              layer.linear("self_attn.indexer.wk", x, dim), inner_epsilon),
             dim);
    layer.begin_step(MemoryStep::score);
    const Value queries =
        rope(rotary_, layer.linear("self_attn.indexer.wq_b", small_query, heads * dim), dim);
    const Value weights = layer.precise_linear("self_attn.indexer.weights_proj", x, heads);
    return pick_slots(queries, weights, key, config_.count("index_topk"));
  }

  const Config& config_;
  size_t heads_;
  size_t turned_;  // these two parts of a query
  size_t plain_;
  size_t latent_;
  Rotary rotary_;
};

Value grouped_experts(const Scope& layer, const Config& config, const Decoder& decoder, Value x,
                      Activation activation) {
  const size_t experts = config.count("n_routed_experts", 1, max_experts / decoder.layers);
  const size_t groups = config.count("n_group", 1, experts);
  if (experts % groups != 0) config.refuse("n_group", "it must divide n_routed_experts");
  const size_t kept = config.count("topk_group", 1, groups);
  const size_t hidden = config.count("moe_intermediate_size", 1, max_width);
  const Value scores = layer.precise_linear("mlp.gate", x, experts);
  const Experts op{
      .active = config.count("num_experts_per_tok", 1, experts / groups * kept),
      .renormalises = config.flag("norm_topk_prob"),
      .activation = activation,
      .grouping = {{layer.weight("mlp.gate.e_score_correction_bias", {experts}), groups, kept,
                    static_cast<float>(config.positive("routed_scaling_factor"))}}};
  const Value routed = layer.experts("mlp.experts", x, scores, hidden, op);
  const size_t shared = hidden * config.count("n_shared_experts", 1, max_width / hidden);
  return routed + gated_mlp(layer, "mlp.shared_experts", x, shared, activation);
}

std::vector<bool> layers_with_experts(const Config& config, size_t layers) {
  std::vector<bool> sparse(layers, true);
  std::fill_n(sparse.begin(), std::min(layers, config.count("first_k_dense_replace", 0)), false);
  if (!config.has("mlp_layer_types")) return sparse;
  const std::vector<std::string> types = config.texts("mlp_layer_types");
  if (types.size() != layers) config.refuse("mlp_layer_types", "it needs one entry a layer");
  for (size_t i = 0; i < layers; ++i) sparse[i] = types[i] == "sparse";
  return sparse;
}

}  // namespace

Graph deepseek_v32(const Config& stored) {
  const Config config = stored.with_defaults(defaults).without("head_dim");
  config.refuse_unless("attention_bias", "false");
  config.refuse_unless("scoring_func", R"("sigmoid")");
  config.refuse_unless("moe_layer_freq", "1");
  const Decoder decoder(config);
  const LatentAttention attention(config, decoder);
  const Activation activation = activation_of(config, "hidden_act");
  const std::vector<bool> has_experts = layers_with_experts(config, decoder.layers);

  Builder b;
  Value x = b.embed("embed_tokens", decoder.vocabulary, decoder.width);
  for (const Scope& layer : b.layers("layers", decoder.layers)) {
    x = x + attention.apply(layer, decoder.norm(layer, "input_layernorm", x));
    const Value y = decoder.norm(layer, "post_attention_layernorm", x);
    x = x + (has_experts[layer.index()]
                 ? grouped_experts(layer, config, decoder, y, activation)
                 : gated_mlp(layer, "mlp", y, decoder.mlp_width, activation));
  }
  return b.finish(lm_head(b, decoder, x), decoder.max_positions);
}

}  // namespace sluice
