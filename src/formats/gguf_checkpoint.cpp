#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/strings.h"
#include "formats/checkpoint.h"
#include "formats/gguf_architectures.h"
#include "formats/gguf_unread.h"

namespace sluice {
namespace {

using namespace gguf;

const Names llama_modules = {
    {"token_embd", "embed_tokens"},
    {"output_norm", "norm"},
    {"output", "lm_head"},
    {"attn_norm", "input_layernorm"},
    {"attn_q", "self_attn.q_proj"},
    {"attn_k", "self_attn.k_proj"},
    {"attn_v", "self_attn.v_proj"},
    {"attn_output", "self_attn.o_proj"},
    {"attn_q_norm", "self_attn.q_norm"},
    {"attn_k_norm", "self_attn.k_norm"},
    {"ffn_norm", "post_attention_layernorm"},
    {"ffn_gate", "mlp.gate_proj"},
    {"ffn_up", "mlp.up_proj"},
    {"ffn_down", "mlp.down_proj"},
    {"ffn_gate_inp", "mlp.gate"},
    {"ffn_gate_exps", "mlp.experts.gate_proj"},
    {"ffn_up_exps", "mlp.experts.up_proj"},
    {"ffn_gate_up_exps", "mlp.experts.gate_up_proj"},
    {"ffn_down_exps", "mlp.experts.down_proj"},
    {"ffn_gate_inp_shexp", "mlp.shared_expert_gate"},
    {"ffn_gate_shexp", "mlp.shared_expert.gate_proj"},
    {"ffn_up_shexp", "mlp.shared_expert.up_proj"},
    {"ffn_down_shexp", "mlp.shared_expert.down_proj"},
};

const Names llama_keys = {
    {"block_count", "num_hidden_layers"},
    {"context_length", "max_position_embeddings"},
    {"embedding_length", "hidden_size"},
    {"feed_forward_length", "intermediate_size"},
    {"attention.head_count", "num_attention_heads"},
    {"attention.head_count_kv", "num_key_value_heads"},
    {"attention.key_length", "head_dim"},
    {"attention.layer_norm_rms_epsilon", "rms_norm_eps"},
    {"attention.sliding_window", "sliding_window"},
    {"rope.freq_base", "rope_theta"},
    {"attn_logit_softcapping", "attn_logit_softcapping"},
    {"final_logit_softcapping", "final_logit_softcapping"},
};

const Names rope_keys = {
    {"rope.scale_linear", "factor"},
    {"rope.scaling.factor", "factor"},
    {"rope.scaling.original_context_length", "original_max_position_embeddings"},

    {"rope.scaling.yarn_beta_fast", "beta_fast"},
    {"rope.scaling.yarn_beta_slow", "beta_slow"},
};

void copy_numbers(const GgufHeader& header, const Names& keys, Json& into) {
  for (const auto& [from, to] : keys) {
    // Where each layer may have its own, the first stands for all.
    if (architecture_of(header).sizes_each_layer) {
      const std::vector<double> values = header.numbers(key_of(header, from));
      if (!values.empty()) into[std::string(to)] = values[0];
    } else if (const auto value = header.number(key_of(header, from))) {
      into[std::string(to)] = *value;
    }
  }
}

// "blk.3.attn_q.weight" as "layers.3.self_attn.q_proj.weight".
std::string common_name(const Architecture& architecture, const std::string& name) {
  std::string_view rest = name;
  std::string prefix;
  if (eat(rest, "blk."))
    prefix = fmt::format("{}.{}.", architecture.layer_prefix, take_until(rest, ".").value_or(""));
  for (const std::string_view module : {rest, rest.substr(0, rest.rfind('.'))}) {
    for (const Names* modules : {&architecture.modules, &llama_modules}) {
      if (const auto found = modules->find(module); found != modules->end())
        return fmt::format("{}{}{}", prefix, found->second, rest.substr(module.size()));
    }
  }
  return prefix + std::string(rest);
}

std::vector<StoredTensor> tensors_of_all_parts(Repository& repository, const GgufHeader& first) {
  std::vector<StoredTensor> tensors = first.tensors();
  const int64_t parts = first.integer("split.count").value_or(1);
  const auto suffix = [&](int64_t part) {
    return fmt::format("-{:05}-of-{:05}.gguf", part, parts);
  };
  if (parts > 1 && !first.file().ends_with(suffix(1))) {
    fail("{} is one of {} parts, but its name does not end in {}.", first.file(), parts, suffix(1));
  }
  for (int64_t part = 2; part <= parts; ++part) {
    const std::string stem = first.file().substr(0, first.file().size() - suffix(1).size());
    const GgufHeader header(repository, stem + suffix(part));
    tensors.insert(tensors.end(), header.tensors().begin(), header.tensors().end());
  }
  return tensors;
}

// Llama 3's scaling is stored as its result: a divisor for each frequency.
std::vector<float> read_rope_divisors(Repository& repository, const StoredTensor& tensor) {
  if (tensor.format != Format::f32 || tensor.shape.size() != 1 || tensor.shape[0] - 1 >= 4096) {
    fail("{} has a damaged {}. Download it again.", tensor.file, tensor.name);
  }
  const std::string bytes = repository.read(tensor.file, tensor.offset, stored_bytes(tensor));
  std::vector<float> divisors(tensor.shape[0]);
  std::memcpy(divisors.data(), bytes.data(), bytes.size());
  return divisors;
}

Json rope_scaling(Repository& repository, const GgufHeader& header, const Tensors& tensors) {
  Json scaling = Json::object();
  copy_numbers(header, rope_keys, scaling);
  const std::string_view type = header.string(key_of(header, "rope.scaling.type"))
                                    .value_or(scaling.value("factor", 0.0) > 0 ? "linear" : "none");
  scaling["rope_type"] = type == "none" ? "default" : type;
  if (const auto rounds = header.integer(key_of(header, "rope.scaling.yarn_truncate")))
    scaling["truncate"] = *rounds != 0;
  if (const auto found = tensors.find("rope_freqs.weight"); found != tensors.end()) {
    scaling["frequency_divisors"] = read_rope_divisors(repository, found->second.stored);
  }
  return scaling;
}

}  // namespace

Tensors gguf_tensors(Repository& repository, const GgufHeader& header) {
  const Architecture& architecture = architecture_of(header);
  Tensors tensors;
  for (StoredTensor& stored : tensors_of_all_parts(repository, header)) {
    const std::string name = common_name(architecture, stored.name);
    CheckpointTensor& tensor = tensors[name] = {.stored = std::move(stored)};
    const bool rotated = name.find(".q_proj.") != name.npos || name.find(".k_proj.") != name.npos;
    if (architecture.interleaves_heads && rotated) tensor.interleaved_rows = head_dim(header);
    if (architecture.adds_one_to_norms && name.ends_with("norm.weight") &&
        !name.ends_with("linear_attn.norm.weight"))
      tensor.change = ValueChange::plus_one;
    if (name.ends_with(".A_log")) tensor.change = ValueChange::negated_exponential;
    if (tensor.change != ValueChange::none && tensor.stored.format != Format::f32)
      tensor.stored.format.reset();
  }
  return tensors;
}

Config gguf_config(Repository& repository, const GgufHeader& header, const Tensors& tensors) {
  const Architecture& architecture = architecture_of(header);
  refuse_unread_keys(header, {&llama_keys, &rope_keys, &architecture.keys});
  Json config = {{"model_type", architecture.model_type},
                 {"num_key_value_heads", nullptr},
                 {"tie_word_embeddings", !tensors.contains("lm_head.weight")},
                 {"attention_bias", tensors.contains("layers.0.self_attn.q_proj.bias")},
                 {"mlp_bias", tensors.contains("layers.0.mlp.up_proj.bias")},
                 {"rope_scaling", rope_scaling(repository, header, tensors)}};
  copy_numbers(header, llama_keys, config);
  copy_numbers(header, architecture.keys, config);
  const auto table = tensors.find(common_name(architecture, "token_embd.weight"));
  if (table == tensors.end() || table->second.stored.shape.empty()) {
    fail("{} has no tensor token_embd.weight, so it is not a whole model.", header.file());
  }
  config["vocab_size"] = table->second.stored.shape[0];
  if (architecture.complete) architecture.complete(config, {header, tensors});
  return {std::move(config), header.file()};
}

Config gguf_generation_config(const GgufHeader& header) {
  Json config = {{"eos_token_id", Json::array()}};
  for (const char* kind : {"eos", "eot", "eom"}) {
    const auto id = header.integer(fmt::format("tokenizer.ggml.{}_token_id", kind));
    if (id) config["eos_token_id"].push_back(*id);
  }
  for (const auto& [from, to] : Names{{"temp", "temperature"},
                                      {"top_p", "top_p"},
                                      {"top_k", "top_k"},
                                      {"min_p", "min_p"},
                                      {"penalty_repeat", "repetition_penalty"},
                                      {"penalty_last_n", "repeat_last_n"},
                                      {"mirostat", "mirostat"},
                                      {"xtc_probability", "xtc_probability"}}) {
    const auto value = header.number(fmt::format("general.sampling.{}", from));
    if (value) config[std::string(to)] = *value;
  }
  if (const auto order = header.string("general.sampling.sequence")) config["sequence"] = *order;
  config["suppress_tokens"] = header.numbers("tokenizer.ggml.suppress_tokens");
  for (const char* key : {"temperature", "top_p", "top_k", "min_p"}) {
    if (config.contains(key)) config["do_sample"] = true;
  }
  return {std::move(config), header.file()};
}

}  // namespace sluice
