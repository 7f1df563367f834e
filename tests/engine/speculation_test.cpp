#include <gmock/gmock.h>

#include <numeric>

#include "engine/engine.h"
#include "support/tiny_model.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST(Echo, IsTheLatestOfTheLongestRuns) {
  const auto echo = [](const std::vector<Token>& tokens) {
    const auto [length, next] = find_echo(tokens);
    return std::pair<int, int>(length, next);
  };
  EXPECT_EQ(echo({1}).first, 0);
  EXPECT_EQ(echo({1, 2, 3}).first, 0);
  EXPECT_EQ(echo({1, 2, 7, 2, 8, 1, 2}), std::pair(2, 2));
  EXPECT_EQ(echo({1, 2, 7, 1, 2, 8, 1, 2}), std::pair(2, 5));
  EXPECT_EQ(echo({5, 5, 5}), std::pair(2, 2));
}

const Tokenizer words = Tokenizer::stand_in(1000);

Generation after(std::vector<Token> history) { return {words, {std::move(history), 100}}; }

// Twenty different tokens, and the first twelve again.
std::vector<Token> quotation() {
  std::vector<Token> tokens(32);
  std::iota(tokens.begin(), tokens.begin() + 20, 0);
  std::iota(tokens.begin() + 20, tokens.end(), 0);
  return tokens;
}

TEST(Drafter, ContinuesALongMatchButNotAShortOne) {
  Drafter drafter({}, false);
  EXPECT_THAT(drafter.propose(after(quotation()), 2), ElementsAre(12, 13));
  EXPECT_THAT(drafter.propose(after({1, 2, 3, 1}), 2), IsEmpty());
}

TEST(Drafter, BacksOffWhenItMissesAndReturnsWithoutHavingToTry) {
  Drafter drafter({}, false);
  const auto see = [&](Token next, int times) {
    std::vector<Token> history = quotation();
    history.push_back(next);
    for (int i = 0; i < times; ++i) drafter.learn(history, 0, 1);
  };
  see(99, 15);
  EXPECT_THAT(drafter.propose(after(quotation()), max_draft), IsEmpty());
  see(12, 15);
  EXPECT_THAT(drafter.propose(after(quotation()), 1), SizeIs(1));
}

TEST(Drafter, DraftsLessWhereRowsAreDear) {
  const auto settled_length = [](double row_seconds) {
    Drafter drafter({}, false);
    const Generation generation = after(quotation());
    const std::vector<Token> fresh = {1, 2};
    drafter.learn(fresh, 0, 1);
    size_t length = 0;
    for (int i = 0; i < 20; ++i) {
      length = drafter.propose(generation, max_draft).size();
      drafter.learn(fresh, 0, 1 + row_seconds * length);
    }
    return length;
  };
  EXPECT_GT(settled_length(0.05), settled_length(0.3));
  EXPECT_LE(settled_length(1), 1);
}

struct Outcome {
  std::vector<ScoredToken> tokens;
  std::string text;
  size_t drafted = 0;
  size_t accepted = 0;
};

Outcome outcome_of(Engine& engine, const Request& request) {
  Outcome outcome;
  const RequestId id = engine.submit(request);
  while (!engine.idle()) {
    for (const Event& event : engine.step()) {
      if (!event.output || event.id != id) continue;
      outcome.tokens.push_back(event.output->chosen);
      outcome.text += event.output->text;
      outcome.drafted += event.drafted;
      outcome.accepted += event.accepted;
    }
  }
  return outcome;
}

// A family with full attention, one with windows, and one with recurrent states.
class Speculating : public testing::TestWithParam<std::string> {
 protected:
  Outcome plainly(const Request& request) const {
    const auto own = model_.on_cpu(Format::f16, 1);
    Engine engine(model_.graph, tokenizer_, *own, {{test_pages, 64}});
    return outcome_of(engine, request);
  }

  // The penalty keeps n-grams rare, which leaves the guessing to the small model.
  Request request(double temperature) const {
    return {model_.random_tokens(1, 90),
            150,
            {.repetition_penalty = 2, .temperature = temperature, .top_k = 3, .seed = 7}};
  }

  Engine engine(size_t pages = test_pages) {
    return {model_.graph,
            tokenizer_,
            *executor_,
            {{pages, 64, 2, pages}, false, Speculation{&reader_, 0.02}}};
  }

  TinyModel model_{GetParam(), "q8_0"};
  Tokenizer tokenizer_ = model_.files.tokenizer();
  std::unique_ptr<Executor> executor_ = model_.on_cpu(Format::f16);
  TinyModel rough_{GetParam(), "q4_0"};
  std::unique_ptr<Executor> rough_executor_ = rough_.on_cpu(Format::f16, 1);
  DraftReader reader_{
      rough_.graph, *rough_executor_, {test_pages, 32, 300, model_.graph.vocabulary(), 0.01}};
};

INSTANTIATE_TEST_SUITE_P(Families, Speculating,
                         testing::Values("llama", "gemma3", "gemma4", "qwen3_5"));

TEST_P(Speculating, ChangesNoBitAndLeavesTheCacheRight) {
  Engine guessing = engine();
  size_t right = 0;
  size_t wrong = 0;
  for (const double temperature : {0.0, 0.8}) {
    Request turn = request(temperature);
    const Outcome first = outcome_of(guessing, turn);
    EXPECT_EQ(first.tokens, plainly(turn).tokens);
    right += first.accepted;
    wrong += first.drafted - first.accepted;

    // This one also outgrows the small model's context.
    for (const ScoredToken& scored : first.tokens) turn.prompt.push_back(scored.token);
    EXPECT_EQ(outcome_of(guessing, turn).tokens, plainly(turn).tokens);
    EXPECT_EQ(guessing.load().pages_in_use, 0);
  }
  EXPECT_GT(right, 10);
  EXPECT_GT(wrong, 10);
}

TEST_P(Speculating, EndsInsideADraft) {
  Engine guessing = engine();
  const Outcome whole = plainly(request(0));
  for (size_t length = 20; length < 32; ++length) {
    Request by_length = request(0);
    by_length.max_tokens = length;
    EXPECT_THAT(outcome_of(guessing, by_length).tokens,
                testing::ElementsAreArray(whole.tokens.data(), length));
    Request by_token = request(0);
    by_token.stop_tokens = {whole.tokens[length].token};
    EXPECT_EQ(outcome_of(guessing, by_token).text, plainly(by_token).text);
  }
}

TEST_P(Speculating, NeedsNoSparePageAndYieldsToCompany) {
  Engine cramped = engine(sequence_pages(model_.graph, executor_->layout(), 240, 64));
  EXPECT_EQ(outcome_of(cramped, request(0)).tokens, plainly(request(0)).tokens);

  Engine shared = engine();
  shared.submit({model_.random_tokens(2, 10), 60});
  for (int step = 0; step < 5; ++step) shared.step();
  EXPECT_EQ(outcome_of(shared, request(0.8)).tokens, plainly(request(0.8)).tokens);
}

}  // namespace
}  // namespace sluice
