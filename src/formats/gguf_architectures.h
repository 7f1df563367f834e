#pragma once

#include "formats/checkpoint.h"

// How each family's GGUF files differ from Llama's.
namespace sluice::gguf {

// GGUF's name on the left, and that of `transformers` on the right.
using Names = std::map<std::string_view, std::string_view>;

struct Source {
  const GgufHeader& header;
  const Tensors& tensors;
};

struct Architecture {
  std::string_view name;
  std::string_view model_type;
  std::string_view layer_prefix = "layers";
  Names modules;                             // where they differ from Llama's
  Names keys;                                // the same
  std::vector<std::string_view> other_keys;  // that `complete` reads, or that change nothing here
  bool interleaves_heads = false;
  bool adds_one_to_norms = false;
  bool turns_part_of_heads = false;
  bool sizes_each_layer = false;
  void (*complete)(Json& config, const Source& source) = nullptr;  // for what GGUF leaves unsaid
};

const Architecture& architecture_of(const GgufHeader& header);

// With the architecture's prefix.
std::string key_of(const GgufHeader& header, std::string_view key);

int64_t head_dim(const GgufHeader& header);

}  // namespace sluice::gguf
