#include "dataflow/device/emulator.h"

#include <gtest/gtest.h>

#include <cmath>

#include "dataflow/lower.h"
#include "runtime/reference_executor.h"
#include "support/tiny_model.h"

namespace sluice::dataflow {
namespace {

class Emulator : public testing::TestWithParam<const char*> {
 protected:
  Emulator() { model.graph = with_hardware_formats(model.graph); }

  std::unique_ptr<Executor> emulator(size_t threads) const {
    return make_emulator(model.graph, *model.weights, {.threads = threads});
  }

  TinyModel model{GetParam(), "q4_0"};
  std::vector<Token> tokens = model.random_tokens(1, 150);
};

// The reference does not round a product's row. The CPU rounds it to 8 bits, and so does a design,
// in steps that are up to twice as large.
TEST_P(Emulator, StraysAtMostTwiceAsFarAsTheCpu) {
  const std::vector<float> exact =
      model.logits(*make_reference_executor(model.graph, *model.weights, {Format::f32}), tokens);
  const auto error_of = [&](Executor& executor) {
    const std::vector<float> logits = model.logits(executor, tokens);
    double error = 0;
    for (size_t i = 0; i < exact.size(); ++i) error += std::abs(logits.at(i) - exact[i]);
    return error;
  };
  EXPECT_LT(error_of(*emulator(2)), 2 * error_of(*model.on_cpu()));
}

TEST_P(Emulator, GivesTheSameBitsWhateverTheChunksAndThreads) {
  const std::unique_ptr<Executor> executor = emulator(1);
  PagePool pool(*executor, test_pages);
  Sequence sequence(model.graph, pool);
  std::vector<float> logits;
  for (size_t at = 0; at < tokens.size(); at += 25) {
    const auto piece = executor->run({{sequence.extend(std::span(tokens).subspan(at, 25), 25)}});
    logits.insert(logits.end(), piece.begin(), piece.end());
  }
  EXPECT_TRUE(same_bits(logits, model.logits(*emulator(3), tokens)));
}

INSTANTIATE_TEST_SUITE_P(Families, Emulator,
                         testing::Values("gpt2", "llama", "mistral", "qwen2", "qwen3", "gemma3"));

}  // namespace
}  // namespace sluice::dataflow
