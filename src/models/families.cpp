#include "models/families.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "models/dropping.h"

namespace sluice {
namespace {

struct Family {
  std::string_view model_type;
  Graph (*build)(const Config&);
  Dropping dropping;
};

// docs/sparse-prefill.md says where each of these comes from.
constexpr Dropping full_attention = {0.55, 4, 0.99};
constexpr Dropping window_hybrid = {0.625, 4, 0.99};
constexpr Dropping linear_hybrid = {0.16, 4, 0.99};

constexpr Family families[] = {
    {"bert", bert, {}},
    {"deepseek_v32", deepseek_v32, {}},
    {"gemma3", gemma3, window_hybrid},
    {"gemma3_text", gemma3, window_hybrid},
    {"gemma4", gemma4, window_hybrid},
    {"gemma4_text", gemma4, window_hybrid},
    {"gemma4_unified", gemma4_unified, window_hybrid},
    {"gemma4_unified_text", gemma4_unified, window_hybrid},
    {"gpt2", gpt2, full_attention},
    {"gpt_oss", gpt_oss, window_hybrid},
    {"llama", llama, full_attention},
    {"mistral", mistral, full_attention},
    {"qwen2", qwen2, full_attention},
    {"qwen3", qwen3, full_attention},
    {"qwen3_5", qwen3_5, linear_hybrid},
    {"qwen3_5_moe", qwen3_5_moe, linear_hybrid},
    {"qwen3_5_moe_text", qwen3_5_moe, linear_hybrid},
    {"qwen3_5_text", qwen3_5, linear_hybrid},
    {"qwen3_moe", qwen3_moe, full_attention},
    {"qwen3_next", qwen3_next, linear_hybrid},
};

}  // namespace

Graph build_graph(const Config& config) {
  std::set<std::string_view> known;
  for (const Family& family : families) {
    known.insert(family.model_type);
    if (family.model_type != config.text("model_type")) continue;
    Graph graph = family.build(config);
    if (config.has("quantization_config") &&
        std::ranges::none_of(graph.weights, [](const Weight& weight) {
          return weight.trained_format.has_value();
        })) {
      config.refuse("quantization_config",
                    "Sluice reads only unquantised safetensors, and gpt-oss in MXFP4. Use the "
                    "original model or a GGUF file");
    }
    set_dropping(graph, family.dropping);
    return graph;
  }
  config.refuse("model_type", fmt::format("Sluice runs only {}", fmt::join(known, ", ")));
}

}  // namespace sluice
