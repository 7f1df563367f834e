#include <nlohmann/json.hpp>

#include "engine/sampler.h"
#include "runtime/reference_executor.h"
#include "support/devices.h"

namespace sluice {
namespace {

SLUICE_ON_EVERY_DEVICE(Accuracy);

constexpr const char* golden_models[] = {"llama",           "llama-odd",
                                         "llama-sharded",   "mistral",
                                         "qwen2",           "qwen3",
                                         "gemma3",          "gpt2",
                                         "llama.gguf",      "llama-00001-of-00002.gguf",
                                         "qwen2.gguf",      "qwen3.gguf",
                                         "gemma3.gguf",     "gpt2.gguf",
                                         "qwen3_moe",       "qwen3_next",
                                         "qwen3_next-odd",  "qwen3_5",
                                         "qwen3_5_moe",     "qwen3_moe.gguf",
                                         "qwen3_next.gguf", "qwen3_5.gguf",
                                         "qwen3_5_moe.gguf"};

// The CUDA executor refuses these.
constexpr const char* cpu_models[] = {"gemma4",          "gemma4.gguf",    "gemma4_moe",
                                      "gemma4_moe.gguf", "gemma4_unified", "gpt_oss",
                                      "gpt_oss-mxfp4",   "gpt_oss.gguf"};

void expect_golden(const std::string& name, const TinyModel& model, Executor& executor) {
  SCOPED_TRACE(name);
  const std::string twin = name.ends_with("-odd") ? name : name.substr(0, name.find_first_of("-."));
  const Json expected = read_json(test_data("models/" + twin + "/expected.json"));
  const auto tokens = expected["tokens"].get<std::vector<Token>>();
  const size_t vocabulary = model.graph.vocabulary();
  const std::vector<float> logits = model.logits(executor, tokens);
  const auto logprob = [&](size_t row, size_t token) {
    return logits[row * vocabulary + token] -
           log_normaliser(std::span(logits).subspan(row * vocabulary, vocabulary));
  };
  for (size_t row = 0; row + 1 < tokens.size(); ++row) {
    ASSERT_NEAR(logprob(row, tokens[row + 1]), expected["next_logprobs"][row].get<double>(), 1e-3)
        << row;
  }
  for (size_t token = 0; token < vocabulary; ++token) {
    ASSERT_NEAR(logprob(tokens.size() - 1, token), expected["last_logprobs"][token].get<double>(),
                1e-3);
  }
}

TEST_P(Accuracy, LogProbabilitiesMatchTransformers) {
  for (const char* name : golden_models) {
    const TinyModel model(name);
    expect_golden(name, model, *load(model));
  }
}

TEST(Gemma4AndGptOss, MatchTransformers) {
  for (const char* name : cpu_models) {
    TinyModel model(name);
    // Some commands ask for the graph again.
    model.weights = model.files.weights(model.files.graph("f32"));
    expect_golden(name, model, *model.on_cpu());
    expect_golden(name, model,
                  *make_reference_executor(model.graph, *model.weights, {Format::f32}));
  }
}

TEST(Reference, MatchesTransformers) {
  for (const char* name : golden_models) {
    const TinyModel model(name);
    expect_golden(name, model,
                  *make_reference_executor(model.graph, *model.weights, {Format::f32}));
  }
}

// The reference has the same weights and rounds the cache alike. With quantised weights the rest is
// the rounding of activations to eight bits; with a rounded cache, keys that fall the other way.
TEST_P(Accuracy, EveryFormatStaysCloseToTheReference) {
  const std::tuple<const char*, Format, double> cases[] = {
      {"f32", Format::f32, 1e-5},   {"bf16", Format::f32, 1e-5}, {"f16", Format::f16, 2e-4},
      {"f32", Format::q8_0, 2e-3},  {"q8_0", Format::f32, 0.05}, {"q4_0", Format::f32, 0.05},
      {"q4_k_m", Format::f16, 0.05}};
  for (const auto& [quant, kv, on_cpu] : cases) {
    // For a cache of 16 bits or fewer, a GPU's attention rounds all its operands to 11 bits.
    const double bound = on_cpu + (is_cpu() || kv == Format::f32 ? 0 : 2e-3);
    for (const char* name : {"llama", "llama-odd", "gemma3", "gpt2"}) {
      const TinyModel model(name, quant);
      const std::vector<Token> tokens = model.random_tokens(1, 80);
      const auto reference = make_reference_executor(model.graph, *model.weights, {kv});
      EXPECT_LT(
          relative_error(model.logits(*load(model, kv), tokens), model.logits(*reference, tokens)),
          bound)
          << name << ", " << quant << ", " << traits(kv).name;
    }
  }
}

// These amplify any rounding more, so rounding the activations is held against rounding the
// weights.
TEST_P(Accuracy, QuantisedMixturesAndHybridsStayCloseToTheReference) {
  for (const char* name : {"qwen3_moe", "qwen3_5", "qwen3_next", "gemma4", "gpt_oss-mxfp4"}) {
    if (!runs(name)) continue;
    const auto by_reference = [](const TinyModel& model) {
      return model.logits(*make_reference_executor(model.graph, *model.weights, {Format::f32}),
                          model.random_tokens(1, 200));
    };
    const TinyModel model(name, "q8_0");
    const std::vector<float> reference = by_reference(model);
    EXPECT_LT(relative_error(model.logits(*load(model), model.random_tokens(1, 200)), reference),
              2 * relative_error(reference, by_reference(TinyModel(name))))
        << name;
  }
}

TEST_P(Accuracy, AFilledPageIsAttendedTo) {
  const TinyModel model("llama");
  const KvShape& shape = model.graph.layers[0].cache;
  std::vector<float> slots(page_slots * 2 * shape.heads * shape.head_dim);
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = random_signed(1, i);
  const auto after_filling = [&](Executor& executor) {
    PagePool pool(executor, test_pages);
    Sequence sequence(model.graph, pool);
    sequence.extend(model.random_tokens(1, page_slots), 0);
    for (size_t layer = 0; layer < model.graph.layers.size(); ++layer)
      executor.fill_page(layer, sequence.table(layer).pages[0], slots);
    return executor.run({{sequence.extend(model.random_tokens(2, 1), 1)}});
  };
  EXPECT_LT(
      relative_error(after_filling(*load(model)), after_filling(*make_reference_executor(
                                                      model.graph, *model.weights, {Format::f32}))),
      1e-5);
}

}  // namespace
}  // namespace sluice
