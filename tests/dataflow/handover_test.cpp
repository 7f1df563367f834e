#include "dataflow/device/handover.h"

#include "dataflow/device/emulator.h"
#include "dataflow/lower.h"
#include "engine/engine.h"
#include "support/memory_models.h"

namespace sluice::dataflow {
namespace {

struct Split {
  explicit Split(const char* name) : model(name, "q8_0") {
    model.graph = with_hardware_formats(model.graph);
    model.graph.answers_elsewhere = true;
    model.graph.drop_layers.clear();
    executor =
        make_handover(model.graph, model.on_cpu(Format::f16),
                      make_emulator(model.graph, *model.weights, {Format::f16, test_pages, 1024}));
  }

  TinyModel model;
  std::unique_ptr<Executor> executor;
};

TEST(Handover, AnAnswerSeesThePromptThatTheHostRead) {
  for (const char* name : {"llama", "gemma3"}) {
    const Split split(name);
    const TinyModel& model = split.model;
    const auto after = [&](Executor& executor, uint64_t seed) {
      PagePool pool(executor, test_pages);
      Sequence sequence(model.graph, pool);
      executor.run({{sequence.extend(model.random_tokens(seed, 150), 0)}});
      const auto logits = executor.run({{sequence.answer(model.random_tokens(9, 2))}});
      return std::vector(logits.begin(), logits.end());
    };
    const auto host = model.on_cpu(Format::f16);
    // The second prompt takes the pages of the first.
    const std::vector<float> other = after(*split.executor, 1);
    const std::vector<float> got = after(*split.executor, 2);
    EXPECT_NE(got, after(*host, 2));
    EXPECT_LT(relative_error(got, after(*host, 2)), 0.2 * relative_error(other, after(*host, 2)))
        << name;
  }
}

TEST(Handover, GivesTheSameBitsFromTheCacheAndAfterPreemption) {
  Split split("llama");
  TinyModel& model = split.model;
  const Tokenizer tokenizer = model.files.tokenizer();
  const auto alone = [&](const Request& request) {
    Engine engine(model.graph, tokenizer, *split.executor, {{test_pages, 256}});
    return replies_to(engine, {request})[0];
  };
  // One prompt, its next turn, and one that parts from it within a page.
  std::vector<Request> requests(3, {.prompt = model.random_tokens(1, 100), .max_tokens = 70});
  for (const ScoredToken& scored : alone(requests[0])) requests[1].prompt.push_back(scored.token);
  requests[2].prompt[90] ^= 1;
  std::vector<Reply> expected(requests.size());
  std::ranges::transform(requests, expected.begin(), alone);

  Engine in_turn(model.graph, tokenizer, *split.executor, {{test_pages, 50, 1, test_pages}});
  for (size_t i = 0; i < requests.size(); ++i)
    EXPECT_EQ(replies_to(in_turn, {requests[i]})[0], expected[i]) << i;

  const size_t pages = 3 * sequence_pages(model.graph, split.executor->layout(), 240, 50) / 2;
  Engine cramped(model.graph, tokenizer, *split.executor, {{pages, 50, 3, pages}});
  EXPECT_EQ(replies_to(cramped, requests), expected);
  EXPECT_GT(cramped.load().preemptions, 0);
}

}  // namespace
}  // namespace sluice::dataflow
