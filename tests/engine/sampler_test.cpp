#include "engine/sampler.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "support/files.h"

namespace sluice {
namespace {

// sampling.json has the probabilities that `transformers` samples from.
TEST(Sampler, DrawsFromTheDistributionOfTransformers) {
  const Json golden = read_json(test_data("sampling.json"));
  const auto logits = golden["logits"].get<std::vector<float>>();
  const auto history = golden["history"].get<std::vector<Token>>();
  ASSERT_FALSE(golden["cases"].empty());
  for (const Json& test : golden["cases"]) {
    Sampling settings{.repetition_penalty = test["repetition_penalty"],
                      .temperature = test["temperature"],
                      .top_k = test["top_k"],
                      .top_p = test["top_p"],
                      .min_p = test["min_p"]};
    constexpr double draws = 20000;
    std::vector<double> shares(logits.size());
    for (; settings.seed < draws; ++settings.seed)
      shares[sample(logits, settings, history)] += 1 / draws;
    for (size_t i = 0; i < shares.size(); ++i) {
      // Four standard deviations, which for an excluded token is none.
      const double expected = test["probabilities"][i];
      EXPECT_NEAR(shares[i], expected, 4 * std::sqrt(expected * (1 - expected) / draws) + 1e-9)
          << test;
    }
  }
}

TEST(Sampler, GivesTiesToTheLowerId) {
  const std::vector<float> logits = {1, 3, 3, 2};
  EXPECT_EQ(sample(logits, {}, {}), 1);
  EXPECT_EQ(sample(logits, {.temperature = 1, .top_k = 1}, {}), 1);
  EXPECT_EQ(sample(logits, {.temperature = 1, .top_p = 0}, {}), 1);
}

TEST(Sampler, PenalisesOnlyTheAnswersTokens) {
  const std::vector<float> logits = {3, 2.5, 1};
  const std::vector<Token> history = {1, 1, 0, 0};
  EXPECT_EQ(sample(logits, {.presence_penalty = 0.4}, history, 2), 0);
  EXPECT_EQ(sample(logits, {.presence_penalty = 0.6}, history, 2), 1);
  EXPECT_EQ(sample(logits, {.frequency_penalty = 0.4}, history, 2), 1);
}

TEST(Sampler, RefusesLogitsThatAreNotNumbers) {
  EXPECT_THAT([] { log_normaliser(std::vector<float>{0, NAN}); }, fails_with("not numbers"));
}

}  // namespace
}  // namespace sluice
