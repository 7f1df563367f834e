#include "models/families.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "models/dropping.h"

namespace sluice {
namespace {

struct Family {
  std::string_view model_type;
  Graph (*build)(const Config&);
  Dropping dropping;
  std::string_view sampling = "{}";
};

// docs/sparse-prefill.md says where each of these comes from.
constexpr Dropping full_attention = {0.55, 4, 0.99};
constexpr Dropping window_hybrid = {0.625, 4, 0.99};
constexpr Dropping linear_hybrid = {0.16, 4, 0.99};

constexpr auto gemma_sampling =
    R"({"do_sample": true, "temperature": 1, "top_p": 0.95, "top_k": 64})";
constexpr auto gpt_oss_sampling = R"({"do_sample": true, "temperature": 1, "top_k": 0})";
constexpr auto llama3_sampling = R"({"do_sample": true, "temperature": 0.6, "top_p": 0.9})";
constexpr auto qwen2_sampling =
    R"({"do_sample": true, "temperature": 0.7, "top_p": 0.8, "top_k": 20, "repetition_penalty": 1.05})";
constexpr auto qwen3_sampling =
    R"({"do_sample": true, "temperature": 0.6, "top_p": 0.95, "top_k": 20})";

constexpr Family families[] = {
    {"bert", bert, {}},
    {"deepseek_v32", deepseek_v32, {}},
    {"gemma3", gemma3, window_hybrid, gemma_sampling},
    {"gemma3_text", gemma3, window_hybrid, gemma_sampling},
    {"gemma4", gemma4, window_hybrid, gemma_sampling},
    {"gemma4_text", gemma4, window_hybrid, gemma_sampling},
    {"gemma4_unified", gemma4_unified, window_hybrid, gemma_sampling},
    {"gemma4_unified_text", gemma4_unified, window_hybrid, gemma_sampling},
    {"gpt2", gpt2, full_attention},
    {"gpt_oss", gpt_oss, window_hybrid, gpt_oss_sampling},
    {"llama", llama, full_attention},
    {"mistral", mistral, full_attention},
    {"qwen2", qwen2, full_attention, qwen2_sampling},
    {"qwen3", qwen3, full_attention, qwen3_sampling},
    {"qwen3_5", qwen3_5, linear_hybrid, qwen3_sampling},
    {"qwen3_5_moe", qwen3_5_moe, linear_hybrid, qwen3_sampling},
    {"qwen3_5_moe_text", qwen3_5_moe, linear_hybrid, qwen3_sampling},
    {"qwen3_5_text", qwen3_5, linear_hybrid, qwen3_sampling},
    {"qwen3_moe", qwen3_moe, full_attention, qwen3_sampling},
    {"qwen3_next", qwen3_next, linear_hybrid, qwen3_sampling},
};

}  // namespace

Config makers_sampling(const Config& config) {
  // Many makers use Llama's type, and only its vocabulary tells Llama 3 from their models.
  constexpr size_t llama3_vocabulary = 128256;
  const std::string type = config.text("model_type");
  const auto* family = std::ranges::find(families, type, &Family::model_type);
  const bool is_llama3 = type == "llama" && config.count_or("vocab_size", 1) == llama3_vocabulary;
  return Config(Json::object(), "The family's defaults")
      .with_defaults(is_llama3                      ? llama3_sampling
                     : family == std::end(families) ? "{}"
                                                    : family->sampling);
}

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
