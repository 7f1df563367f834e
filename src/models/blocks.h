#pragma once

#include "formats/config.h"
#include "graph/builder.h"
#include "models/mixture.h"

// The parts that families share.
namespace sluice {

constexpr size_t max_layers = 1024;
constexpr size_t max_heads = 1024;
constexpr size_t max_head_dim = 1024;
constexpr size_t max_width = size_t{1} << 20;

// The sizes of a Llama-like decoder, from the keys that `transformers` gives them.
struct Decoder {
  explicit Decoder(const Config& config);

  Value norm(const Scope& scope, const std::string& module, Value x) const {
    return scope.rms_norm(module, x, epsilon, norm_offset);
  }

  size_t vocabulary;
  size_t width;
  size_t mlp_width;
  size_t layers;
  size_t heads;
  size_t kv_heads;
  size_t head_dim;
  size_t max_positions;
  bool tied_head;
  float epsilon;
  float norm_offset = 0;
};

struct AttentionOptions {
  bool qkv_bias = false;
  bool output_bias = false;
  bool qk_norm = false;
  bool gated = false;  // a sigmoid of the input scales the result
  bool sinks = false;
  std::optional<size_t> window;
  std::optional<float> scale;  // 1 / sqrt(head_dim) unless given
};

Value self_attention(const Scope& layer, const Decoder& decoder, Value x, const Rotary& rotary,
                     const AttentionOptions& options);

Value gated_mlp(const Scope& layer, const std::string& module, Value x, size_t hidden,
                Activation activation, bool bias = false);

// The final norm and the output head.
Value lm_head(const Scope& model, const Decoder& decoder, Value x);

Activation activation_of(const Config& config, std::string_view key);

std::vector<bool> all_but_every(size_t step, size_t layers);

// Which layers "layer_types" gives this type. The rest must have full attention.
std::vector<bool> layers_of_type(const Config& config, std::string_view type,
                                 std::vector<bool> otherwise);

using Windows = std::vector<std::optional<size_t>>;

// Each layer's window. "layer_types" decides which layers slide, if the config has it.
Windows layer_windows(const Config& config, std::vector<bool> slides);

// Llama's stack of layers, which several families use with other options.
struct LlamaOptions {
  AttentionOptions attention;
  bool mlp_bias = false;
  Windows windows;  // none, or one for each layer
  std::optional<Mixture> mixture;
};
Graph llama_decoder(const Config& config, LlamaOptions options);

}  // namespace sluice
