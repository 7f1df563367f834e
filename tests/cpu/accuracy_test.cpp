#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/sampler.h"
#include "runtime/reference_executor.h"
#include "support/tiny_model.h"

namespace sluice {
namespace {

class Golden : public testing::TestWithParam<std::string> {};

TEST_P(Golden, LogProbabilitiesMatchTransformers) {
  const TinyModel model(GetParam());
  const std::string twin = GetParam().ends_with("-odd")
                               ? GetParam()
                               : GetParam().substr(0, GetParam().find_first_of("-."));
  const Json expected = read_json(test_data("models/" + twin + "/expected.json"));
  const auto tokens = expected["tokens"].get<std::vector<Token>>();
  const size_t vocabulary = model.graph.vocabulary();
  for (const auto& executor :
       {model.on_cpu(), make_reference_executor(model.graph, *model.weights, {Format::f32})}) {
    const std::vector<float> logits = model.logits(*executor, tokens);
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
}

INSTANTIATE_TEST_SUITE_P(, Golden,
                         testing::Values("llama", "llama-odd", "llama-sharded", "mistral", "qwen2",
                                         "qwen3", "gemma3", "gpt2", "llama.gguf",
                                         "llama-00001-of-00002.gguf", "qwen2.gguf", "qwen3.gguf",
                                         "gemma3.gguf", "gpt2.gguf", "qwen3_moe", "qwen3_next",
                                         "qwen3_next-odd", "qwen3_5", "qwen3_5_moe",
                                         "qwen3_moe.gguf", "qwen3_next.gguf", "qwen3_5.gguf",
                                         "qwen3_5_moe.gguf"));

double relative_error(std::span<const float> got, std::span<const float> exact) {
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    error += std::pow(got[i] - exact[i], 2);
    size += std::pow(exact[i], 2);
  }
  return std::sqrt(error / size);
}

// The reference has the same weights and rounds the cache alike. With quantised weights the rest is
// the rounding of activations to eight bits; with a rounded cache, keys that fall the other way.
TEST(Accuracy, EveryFormatStaysCloseToTheReference) {
  const std::tuple<const char*, Format, double> cases[] = {
      {"f32", Format::f32, 1e-5},   {"bf16", Format::f32, 1e-5}, {"f16", Format::f16, 2e-4},
      {"f32", Format::q8_0, 2e-3},  {"q8_0", Format::f32, 0.05}, {"q4_0", Format::f32, 0.05},
      {"q4_k_m", Format::f16, 0.05}};
  for (const auto& [quant, kv, bound] : cases) {
    for (const char* name : {"llama", "llama-odd", "gemma3", "gpt2"}) {
      const TinyModel model(name, quant);
      const std::vector<Token> tokens = model.random_tokens(1, 80);
      const auto reference = make_reference_executor(model.graph, *model.weights, {kv});
      EXPECT_LT(
          relative_error(model.logits(*model.on_cpu(kv), tokens), model.logits(*reference, tokens)),
          bound)
          << name << ", " << quant << ", " << traits(kv).name;
    }
  }
}

// These amplify any rounding more, so rounding the activations is held against rounding the
// weights.
TEST(Accuracy, QuantisedMixturesAndHybridsStayCloseToTheReference) {
  for (const char* name : {"qwen3_moe", "qwen3_5", "qwen3_next"}) {
    const auto by_reference = [](const TinyModel& model) {
      return model.logits(*make_reference_executor(model.graph, *model.weights, {Format::f32}),
                          model.random_tokens(1, 200));
    };
    const TinyModel model(name, "q8_0");
    const std::vector<float> reference = by_reference(model);
    EXPECT_LT(relative_error(model.logits(*model.on_cpu(), model.random_tokens(1, 200)), reference),
              2 * relative_error(reference, by_reference(TinyModel(name))))
        << name;
  }
}

TEST(Accuracy, AFilledPageIsAttendedTo) {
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
  EXPECT_LT(relative_error(after_filling(*model.on_cpu()),
                           after_filling(*make_reference_executor(model.graph, *model.weights,
                                                                  {Format::f32}))),
            1e-5);
}

}  // namespace
}  // namespace sluice
