#include "formats/gguf_unread.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/strings.h"

namespace sluice::gguf {
namespace {

// Keys that change the arithmetic, each with a value at which it does not.
const std::multimap<std::string_view, double> neutral_values = {
    {"attention.causal", 1},
    {"attention.clamp_kqv", 0},
    {"attention.max_alibi_bias", 0},
    {"attention.temperature_scale", 0},
    {"expert_count", 0},
    {"expert_gating_func", 1},
    {"expert_group_count", 0},
    {"expert_group_count", 1},
    {"expert_group_used_count", 0},
    {"expert_group_used_count", 1},
    {"expert_used_count", 0},
    {"expert_weights_norm", 1},
    {"expert_weights_scale", 1},
    {"nextn_predict_layers", 0},
    {"pooling_type", 0},
    {"rope.scaling.attn_factor", 1},
    {"rope.scaling.yarn_ext_factor", 1},
    {"rope.scaling.yarn_log_multiplier", 0},
};

// Keys that must agree with another.
const Names same_as = {{"attention.value_length_swa", "attention.key_length_swa"},
                       {"rope.dimension_count_swa", "attention.key_length_swa"},
                       {"rope.freq_base_swa", "rope.freq_base"}};

// llama.cpp takes YaRN's magnitude from the factor alone, whatever yarn_attn_factor says.
constexpr std::string_view harmless_keys[] = {"attention.layer_norm_epsilon",
                                              "expert_feed_forward_length",
                                              "expert_shared_feed_forward_length",
                                              "rope.scaling.finetuned",
                                              "rope.scaling.yarn_attn_factor",
                                              "tensor_data_layout",
                                              "vocab_size",
                                              "vocab_size_unpadded"};
constexpr std::string_view keys_read_apart[] = {"rope.scaling.type", "rope.scaling.yarn_truncate"};

// Some converters keep the encoders of images and sound in the same file.
bool is_of_another_medium(std::string_view name) {
  return std::ranges::any_of(std::array{"v.", "a.", "mm.", "vision.", "audio."},
                             [&](const char* start) { return name.starts_with(start); });
}

// Empty for a key that we do not know.
std::vector<double> implemented_values(const GgufHeader& header, std::string_view key) {
  std::vector<double> values;
  for (auto [entry, end] = neutral_values.equal_range(key); entry != end; ++entry)
    values.push_back(entry->second);
  if (key == "attention.value_length" || key == "rope.dimension_count")
    values.push_back(head_dim(header));
  if (same_as.contains(key)) values = header.numbers(key_of(header, same_as.at(key)));
  return values;
}

bool is_harmless(std::string_view name, const Config& config) {
  if (name == "rope_freqs.weight" || name.starts_with("mtp.") || is_of_another_medium(name))
    return true;
  if (!eat(name, "blk.") || !config.has("num_hidden_layers")) return false;
  const std::string number = take_until(name, ".").value_or("");
  size_t layer = 0;
  std::from_chars(number.data(), number.data() + number.size(), layer);
  const auto count = [&](const char* key) { return config.has(key) ? config.count(key, 0) : 0; };
  const size_t layers = count("num_hidden_layers");
  // The layers of a multi-token-prediction head follow the model's own.
  if (layer >= layers) return layer < layers + count("draft_layers");
  // A layer that attends to another's cache may still have its own keys and values.
  return layer + count("num_kv_shared_layers") >= layers &&
         (name.starts_with("attn_k.") || name.starts_with("attn_v.") ||
          name.starts_with("attn_k_norm."));
}

}  // namespace

void refuse_unread_keys(const GgufHeader& header, std::initializer_list<const Names*> read) {
  const std::string prefix = key_of(header, "");
  for (const std::string& whole : header.keys()) {
    std::string_view key = whole;
    if (!eat(key, prefix) ||
        std::ranges::any_of(read, [&](const Names* names) { return names->contains(key); }) ||
        std::ranges::count(architecture_of(header).other_keys, key) > 0 ||
        std::ranges::count(keys_read_apart, key) > 0 ||
        std::ranges::count(harmless_keys, key) > 0 || is_of_another_medium(key))
      continue;
    const std::vector<double> values = implemented_values(header, key);
    if (values.empty()) {
      fail(
          "{} sets {:.100}, which Sluice does not implement. Use another conversion, or the "
          "model's safetensors.",
          header.file(), whole);
    }
    if (const double value = header.number(whole).value(); std::ranges::count(values, value) == 0)
      fail("{} sets {} to {}, but Sluice implements only {}.", header.file(), whole, value,
           values.back());
  }
}

void refuse_unread_tensors(const Tensors& tensors, const std::set<std::string>& read,
                           const Config& config) {
  for (const auto& [name, tensor] : tensors) {
    if (read.contains(tensor.stored.name) || is_harmless(tensor.stored.name, config)) continue;
    fail(
        "{} has the tensor {:.100}, which Sluice does not implement. Use another conversion, or "
        "the model's safetensors.",
        tensor.stored.file, tensor.stored.name);
  }
}

}  // namespace sluice::gguf
