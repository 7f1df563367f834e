#include <rapidcheck.h>

#include <deque>
#include <iostream>

#include "support/devices.h"

namespace sluice {
namespace {

SLUICE_ON_EVERY_DEVICE(Repeatability);

size_t between(size_t least, size_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

template <class T>
T one_of(const std::vector<T>& choices) {
  return choices[between(0, choices.size() - 1)];
}

// Runs the texts together, in steps of random shape, and compares the rows that give logits.
void check_in_a_crowd(const TinyModel& model, Executor& executor,
                      const std::vector<std::vector<Token>>& texts,
                      const std::vector<std::vector<float>>& expected) {
  const size_t vocabulary = model.graph.vocabulary();
  const auto chunk = one_of<size_t>({1, 3, 17, 64, 100, 300});
  const uint64_t seed = between(0, 1 << 20);
  uint64_t draws = 0;
  PagePool pool(executor, test_pages);
  std::deque<Sequence> sequences;
  for (size_t i = 0; i < texts.size(); ++i) sequences.emplace_back(model.graph, pool);
  for (bool more = true; more;) {
    Batch batch;
    std::vector<float> wanted;
    for (size_t i = 0; i < texts.size(); ++i) {
      const size_t start = sequences[i].tokens().size();
      const size_t rows =
          std::min<size_t>(texts[i].size() - start, random_bits(seed, draws++) % 3 ? chunk : 1);
      if (rows == 0) continue;
      const size_t logit_rows = random_bits(seed, draws++) % (rows + 1);
      batch.groups.push_back(
          sequences[i].extend(std::span(texts[i]).subspan(start, rows), logit_rows));
      const auto end = expected[i].begin() + (start + rows) * vocabulary;
      wanted.insert(wanted.end(), end - logit_rows * vocabulary, end);
    }
    more = !batch.groups.empty();
    const std::span<const float> got = executor.run(batch);
    RC_ASSERT(got.size() == wanted.size() && (wanted.empty() || same_bits(got, wanted)));
  }
}

TEST_P(Repeatability, BitsDoNotDependOnThreadsChunksBatchOrInstructionSet) {
  const auto property = [&] {
    std::vector<std::string> names = {
        "llama",     "llama-odd", "mistral",        "qwen2",  "qwen3",      "gemma3",       "gpt2",
        "qwen3_moe", "qwen3_5",   "qwen3_next-odd", "gemma4", "gemma4_moe", "gpt_oss-mxfp4"};
    std::erase_if(names, [&](const std::string& name) { return !runs(name); });
    const TinyModel model(one_of(names),
                          one_of<std::string>({"f32", "f16", "bf16", "q8_0", "q4_0", "q4_k_m"}));
    const auto kv = one_of<Format>({Format::f32, Format::f16, Format::q8_0});
    const auto alone =
        is_cpu() ? model.on_cpu(kv, 1, cpu::runnable_isas().back()) : load(model, kv);
    std::vector<std::vector<Token>> texts(between(1, 3));
    std::vector<std::vector<float>> expected;
    for (auto& text : texts) {
      // The first may cross two segments of attention.
      const size_t longest = expected.empty() ? model.graph.position_limit().value_or(560) : 90;
      text = model.random_tokens(between(0, 1000), between(1, longest));
      expected.push_back(model.logits(*alone, text));
    }
    const auto executor =
        is_cpu() ? model.on_cpu(kv, between(1, 5), one_of(cpu::runnable_isas())) : load(model, kv);
    poison(*executor);
    check_in_a_crowd(model, *executor, texts, expected);
  };
  rc::detail::TestParams settings = rc::detail::configuration().testParams;
  // An emulated case takes seconds.
  if (GetParam() == "emulated") settings.maxSuccess /= 10;
  settings.disableShrinking = !is_cpu();
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), settings);
  if (result.is<rc::detail::SuccessResult>()) return;
  rc::detail::printResultMessage(result, std::cerr);
  FAIL();
}

}  // namespace
}  // namespace sluice
