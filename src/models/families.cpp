#include "models/families.h"

#include <fmt/ranges.h>

#include <set>

namespace sluice {
namespace {

struct Family {
  std::string_view model_type;
  Graph (*build)(const Config&);
};

constexpr Family families[] = {
    {"gemma3", gemma3},   {"gemma3_text", gemma3}, {"gpt2", gpt2},   {"llama", llama},
    {"mistral", mistral}, {"qwen2", qwen2},        {"qwen3", qwen3},
};

}  // namespace

Graph build_graph(const Config& config) {
  if (config.has("quantization_config")) {
    config.refuse(
        "quantization_config",
        "Sluice reads only unquantised safetensors. Use the original model or a GGUF file");
  }
  std::set<std::string_view> known;
  for (const Family& family : families) {
    if (family.model_type == config.text("model_type")) return family.build(config);
    known.insert(family.model_type);
  }
  config.refuse("model_type", fmt::format("Sluice runs only {}", fmt::join(known, ", ")));
}

}  // namespace sluice
