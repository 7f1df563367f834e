#include "formats/gguf_architectures.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace sluice::gguf {
namespace {

const Names gemma4_modules = {
    {"per_layer_token_embd", "embed_tokens_per_layer"},
    {"per_layer_model_proj", "per_layer_model_projection"},
    {"per_layer_proj_norm", "per_layer_projection_norm"},
    {"post_attention_norm", "post_attention_layernorm"},
    {"ffn_norm", "pre_feedforward_layernorm"},
    {"post_ffw_norm", "post_feedforward_layernorm"},
    {"post_ffw_norm_1", "post_feedforward_layernorm_1"},
    {"pre_ffw_norm_2", "pre_feedforward_layernorm_2"},
    {"post_ffw_norm_2", "post_feedforward_layernorm_2"},
    {"ffn_gate_inp", "router.proj"},
    {"ffn_gate_inp.scale", "router.scale"},
    {"ffn_down_exps.scale", "router.per_expert_scale"},
    {"ffn_gate_exps", "experts.gate_proj"},
    {"ffn_up_exps", "experts.up_proj"},
    {"ffn_gate_up_exps", "experts.gate_up_proj"},
    {"ffn_down_exps", "experts.down_proj"},
    {"inp_gate", "per_layer_input_gate"},
    {"proj", "per_layer_projection"},
    {"post_norm", "post_per_layer_input_norm"},
    {"layer_output_scale.weight", "layer_scalar"},
};

const Names hybrid_modules = {
    {"post_attention_norm", "post_attention_layernorm"},
    {"ssm_in", "linear_attn.in_proj_qkvz"},
    {"ssm_ba", "linear_attn.in_proj_ba"},
    {"attn_qkv", "linear_attn.in_proj_qkv"},
    {"attn_gate", "linear_attn.in_proj_z"},
    {"ssm_alpha", "linear_attn.in_proj_a"},
    {"ssm_beta", "linear_attn.in_proj_b"},
    {"ssm_conv1d", "linear_attn.conv1d"},
    {"ssm_a", "linear_attn.A_log"},
    {"ssm_dt.bias", "linear_attn.dt_bias"},
    {"ssm_norm", "linear_attn.norm"},
    {"ssm_out", "linear_attn.out_proj"},
};

const Names qwen_keys = {
    {"expert_count", "num_experts"},
    {"expert_used_count", "num_experts_per_tok"},
    {"expert_feed_forward_length", "moe_intermediate_size"},
    {"expert_shared_feed_forward_length", "shared_expert_intermediate_size"},
    {"ssm.conv_kernel", "linear_conv_kernel_dim"},
    {"ssm.state_size", "linear_key_head_dim"},
    {"ssm.group_count", "linear_num_key_heads"},
    {"ssm.time_step_rank", "linear_num_value_heads"},
    {"full_attention_interval", "full_attention_interval"},
    // These have no name in `transformers`.
    {"ssm.inner_size", "linear_value_width"},
    {"rope.dimension_count", "rotary_dim"},
    {"nextn_predict_layers", "draft_layers"},
};

// GGUF does not store the scale of queries. It follows the head's size in every Gemma 3 but the
// 27B, the only one with 62 layers.
void complete_gemma3(Json& config, const Source&) {
  const double per_head =
      config.value("hidden_size", 0.0) / config.value("num_attention_heads", 1.0);
  config["query_pre_attn_scalar"] =
      config.value("num_hidden_layers", 0.0) == 62 ? per_head : config.value("head_dim", 256.0);
}

void complete_gemma4(Json& config, const Source& source) {
  const auto each = [&](std::string_view key) {
    return source.header.numbers(key_of(source.header, key));
  };
  const std::vector<double> slides = each("attention.sliding_window_pattern");
  if (slides.size() != config.value("num_hidden_layers", 0.0) || slides.size() > 1024)
    fail("{} does not say which of its layers slide. Use another conversion.",
         source.header.file());
  const std::vector<double> kv_heads = each("attention.head_count_kv");
  const std::vector<double> mlp_widths = each("feed_forward_length");
  for (size_t i = 0; i < slides.size(); ++i) {
    config["layer_types"].push_back(slides[i] != 0 ? "sliding_attention" : "full_attention");
    Json own = Json::object();
    if (slides[i] != 0) own["head_dim"] = config.value("sliding_head_dim", 256.0);
    if (i < kv_heads.size()) own["num_key_value_heads"] = kv_heads[i];
    if (i < mlp_widths.size()) own["intermediate_size"] = mlp_widths[i];
    config["per_layer_config"][std::to_string(i)] = std::move(own);
  }
  const size_t first_full = std::ranges::find(slides, 0) - slides.begin();
  config["attention_k_eq_v"] =
      !source.tensors.contains(fmt::format("layers.{}.self_attn.v_proj.weight", first_full));
  config["enable_moe_block"] = config.value("num_experts", 0.0) > 0;
  config["vocab_size_per_layer_input"] = Json(config["vocab_size"]);
  config.emplace("hidden_size_per_layer_input", 0);
  if (config.value("final_logit_softcapping", 0.0) == 0) config.erase("final_logit_softcapping");
  // The pairs that do not turn have a vast divisor.
  Json full = config["rope_scaling"];
  full["rope_theta"] = config.value("rope_theta", 1e6);
  const Json sliding = {{"rope_theta", config.value("sliding_rope_theta", 1e4)}};
  config["rope_parameters"] = {{"full_attention", full}, {"sliding_attention", sliding}};
}

// The released models' YaRN does not round the ends of its ramp, which older files do not say.
void complete_gpt_oss(Json& config, const Source&) {
  config["rope_scaling"].emplace("truncate", false);
}

// Every released mixture renormalises, and llama.cpp takes that for granted.
void complete_mixture(Json& config, const Source&) { config["norm_topk_prob"] = true; }

void complete_hybrid(Json& config, const Source& source) {
  config["num_hidden_layers"] =
      config.value("num_hidden_layers", 0.0) - config.value("draft_layers", 0.0);
  const std::vector<double> recurs =
      source.header.numbers(key_of(source.header, "attention.recurrent_layers"));
  for (size_t i = 0; i < recurs.size() && i < config["num_hidden_layers"]; ++i)
    config["layer_types"].push_back(recurs[i] != 0 ? "linear_attention" : "full_attention");
  config["linear_value_head_dim"] =
      config.value("linear_value_width", 0.0) / config.value("linear_num_value_heads", 1.0);
  if (config.contains("rotary_dim")) {
    // Half a value more, so that the product cannot round down.
    const double head = config.value("head_dim", 256.0);
    config["partial_rotary_factor"] = (config.value("rotary_dim", 0.0) + 0.5) / head;
  }
}

// The value heads cannot be put back in order, since two may share a block of the output's weights.
void complete_qwen35(Json& config, const Source& source) {
  complete_hybrid(config, source);
  config["linear_value_heads_tiled"] = true;
}

Architecture hybrid(std::string_view name, std::string_view model_type,
                    decltype(Architecture::complete) complete) {
  return {.name = name,
          .model_type = model_type,
          .modules = hybrid_modules,
          .keys = qwen_keys,
          // A token of text has the same position in every section.
          .other_keys = {"attention.recurrent_layers", "rope.dimension_sections"},
          .adds_one_to_norms = true,
          .turns_part_of_heads = true,
          .complete = complete};
}

const std::vector<Architecture> architectures = {
    {.name = "llama", .model_type = "llama", .interleaves_heads = true},
    {.name = "qwen2", .model_type = "qwen2"},
    {.name = "qwen3", .model_type = "qwen3"},
    {.name = "qwen3moe",
     .model_type = "qwen3_moe",
     .keys = qwen_keys,
     .complete = complete_mixture},
    hybrid("qwen3next", "qwen3_next", complete_hybrid),
    hybrid("qwen35", "qwen3_5_text", complete_qwen35),
    hybrid("qwen35moe", "qwen3_5_moe_text", complete_qwen35),
    {.name = "gemma3",
     .model_type = "gemma3_text",
     .modules = {{"post_attention_norm", "post_attention_layernorm"},
                 {"ffn_norm", "pre_feedforward_layernorm"},
                 {"post_ffw_norm", "post_feedforward_layernorm"}},
     .keys = {{"rope.freq_base_swa", "rope_local_base_freq"},
              {"attention.sliding_window_pattern", "sliding_window_pattern"}},
     .adds_one_to_norms = true,
     .complete = complete_gemma3},
    {.name = "gemma4",
     .model_type = "gemma4_text",
     .modules = gemma4_modules,
     .keys = {{"attention.shared_kv_layers", "num_kv_shared_layers"},
              {"embedding_length_per_layer_input", "hidden_size_per_layer_input"},
              {"expert_count", "num_experts"},
              {"expert_used_count", "top_k_experts"},
              {"expert_feed_forward_length", "moe_intermediate_size"},
              {"attention.key_length_swa", "sliding_head_dim"},
              {"rope.freq_base_swa", "sliding_rope_theta"}},
     .other_keys = {"attention.sliding_window_pattern"},
     .sizes_each_layer = true,
     .complete = complete_gemma4},
    {.name = "gpt-oss",
     .model_type = "gpt_oss",
     .modules = {{"post_attention_norm", "post_attention_layernorm"},
                 {"attn_sinks.weight", "self_attn.sinks"},
                 {"ffn_gate_inp", "mlp.router"}},
     .keys = {{"expert_count", "num_local_experts"},
              {"expert_used_count", "num_experts_per_tok"},
              {"expert_feed_forward_length", "intermediate_size"}},
     .complete = complete_gpt_oss},
    {.name = "gpt2",
     .model_type = "gpt2",
     .layer_prefix = "h",
     .modules = {{"token_embd", "wte"},
                 {"position_embd", "wpe"},
                 {"output_norm", "ln_f"},
                 {"attn_norm", "ln_1"},
                 {"attn_qkv", "attn.c_attn"},
                 {"attn_output", "attn.c_proj"},
                 {"ffn_norm", "ln_2"},
                 {"ffn_up", "mlp.c_fc"},
                 {"ffn_down", "mlp.c_proj"}},
     .keys = {{"block_count", "n_layer"},
              {"context_length", "n_positions"},
              {"embedding_length", "n_embd"},
              {"feed_forward_length", "n_inner"},
              {"attention.head_count", "n_head"},
              {"attention.layer_norm_epsilon", "layer_norm_epsilon"}}},
};

}  // namespace

const Architecture& architecture_of(const GgufHeader& header) {
  const std::string_view name = header.string("general.architecture").value_or("");
  std::vector<std::string_view> known;
  for (const Architecture& architecture : architectures) {
    if (architecture.name == name) return architecture;
    known.push_back(architecture.name);
  }
  fail("{} has the architecture \"{}\". Sluice runs {}.", header.file(), name,
       fmt::join(known, ", "));
}

std::string key_of(const GgufHeader& header, std::string_view key) {
  return fmt::format("{}.{}", architecture_of(header).name, key);
}

int64_t head_dim(const GgufHeader& header) {
  const int64_t heads = header.integer(key_of(header, "attention.head_count")).value_or(1);
  const int64_t width = header.integer(key_of(header, "embedding_length")).value_or(0);
  return header.integer(key_of(header, "attention.key_length"))
      .value_or(width / std::max<int64_t>(heads, 1));
}

}  // namespace sluice::gguf
