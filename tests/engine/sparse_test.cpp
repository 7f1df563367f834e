#include <nlohmann/json.hpp>

#include "engine/engine.h"
#include "engine/selection.h"
#include "eval/prompt_reader.h"
#include "support/tiny_model.h"

namespace sluice {
namespace {

using testing::ElementsAre;

const Json& golden() {
  static const Json json = read_json(test_data("sparse.json"));
  return json;
}

// A model of each kind: full attention, a window hybrid and a linear hybrid.
class Sparse : public testing::TestWithParam<std::string> {
 protected:
  Sparse() : model(GetParam()) {
    golden()[GetParam()]["drop_layers"].get_to(model.graph.drop_layers);
  }

  TinyModel model;
};

INSTANTIATE_TEST_SUITE_P(, Sparse,
                         testing::Values("llama", "gemma3", "qwen3_5", "gemma4", "gpt_oss"));

TEST_P(Sparse, IsDenseWhenAllTheMassIsKept) {
  const auto executor = model.on_cpu(Format::f16);
  const ExecutorSettings settings{Format::f16, test_pages, 77};
  const std::vector<Token> tokens = model.random_tokens(1, 1024);
  PagePool pool(*executor, test_pages);
  const PromptReader reader({model.graph, *executor, settings}, pool, tokens,
                            {PrefillMode::sparse, 1});
  EXPECT_GT(reader.scoring_seconds(), 0);
  const std::vector sparse(reader.logits().begin(), reader.logits().end());
  const std::vector dense = model.logits(*executor, tokens);
  EXPECT_TRUE(same_bits(sparse, std::span(dense).last(sparse.size())));
}

TEST_P(Sparse, AForkGoesOnAsItsOriginalWould) {
  const auto executor = model.on_cpu();
  const ExecutorSettings settings{Format::f32, test_pages, 256};
  PagePool pool(*executor, test_pages);
  PromptReader reader({model.graph, *executor, settings}, pool, model.random_tokens(1, 1100),
                      {PrefillMode::sparse, 0.5});
  const auto after = [&](Sequence& sequence, uint64_t seed) {
    const auto logits = executor->run({{sequence.extend(model.random_tokens(seed, 9), 1)}});
    return std::vector(logits.begin(), logits.end());
  };
  Sequence fork(model.graph, pool);
  fork.fork(reader.sequence());
  const std::vector<float> expected = after(fork, 2);
  fork.fork(reader.sequence());
  after(fork, 3);
  EXPECT_TRUE(same_bits(after(reader.sequence(), 2), expected));
}

struct Reply {
  std::vector<ScoredToken> tokens;
  std::vector<size_t> kept;  // empty if it was dense

  bool operator==(const Reply&) const = default;
};

// Runs an engine, and notes what it says.
struct Desk {
  Desk(TinyModel& model, Executor& executor, const SchedulerSettings& settings)
      : tokenizer(model.files.tokenizer()), engine(model.graph, tokenizer, executor, {settings}) {}

  void step() {
    for (const Event& event : engine.step()) {
      if (event.error) std::rethrow_exception(event.error);
      if (!event.output) continue;
      replies[event.id].tokens.push_back(event.output->chosen);
      if (event.survival) replies[event.id].kept = event.survival->kept;
      cached = event.cached_tokens;
    }
  }

  Reply ask(const Request& request) {
    const RequestId id = engine.submit(request);
    while (!engine.idle()) step();
    return replies.at(id);
  }

  Tokenizer tokenizer;
  Engine engine;
  std::map<RequestId, Reply> replies;
  size_t cached = 0;
};

const SchedulerSettings roomy{.pages = test_pages, .max_rows = 256, .spare_pages = test_pages};

Request question(const TinyModel& model, size_t document, uint64_t seed, PrefillMode mode) {
  Request request{model.random_tokens(0, document), 6};
  for (const Token token : model.random_tokens(seed, 40)) request.prompt.push_back(token);
  request.prefill = {mode, 0.5};
  return request;
}

TEST_P(Sparse, ASecondQuestionReusesTheFirstStageAndNotTheSelection) {
  const auto executor = model.on_cpu();
  const Request second = question(model, 1300, 2, PrefillMode::sparse);
  const Reply cold = Desk(model, *executor, roomy).ask(second);
  EXPECT_LT(cold.kept.back(), second.prompt.size());
  Desk desk(model, *executor, roomy);
  desk.ask(question(model, 1300, 1, PrefillMode::sparse));
  EXPECT_EQ(desk.ask(second), cold);
  EXPECT_EQ(desk.cached, 1280);
}

TEST_P(Sparse, AutoReadsTheRestWhenIdleAndThenAnswersDensely) {
  // With only a window after its drop layer, too little would be saved.
  if (GetParam() == "gemma3" || GetParam() == "gpt_oss") model.graph.layers[2].cache.window.reset();
  const auto executor = model.on_cpu();
  const Reply dense = Desk(model, *executor, roomy).ask(question(model, 2000, 2, {}));
  Desk desk(model, *executor, roomy);
  const Request first = question(model, 2000, 1, PrefillMode::automatic);
  desk.engine.submit(first);
  EXPECT_FALSE(desk.ask(first).kept.empty());
  EXPECT_EQ(desk.engine.load().backlog, 1);
  while (desk.engine.has_backlog()) desk.step();
  EXPECT_EQ(desk.ask(question(model, 2000, 2, PrefillMode::automatic)), dense);
  EXPECT_GE(desk.cached, 1984);
  EXPECT_FALSE(desk.engine.has_backlog());
}

TEST_P(Sparse, ASecondTurnAndARetryResumeNearThePointOfDifference) {
  const auto executor = model.on_cpu();
  Desk desk(model, *executor, roomy);
  Request request = question(model, 1000, 1, {});
  const Reply first = desk.ask(request);
  EXPECT_EQ(desk.ask(request), first);
  EXPECT_GE(desk.cached, 1024);
  for (const ScoredToken scored : first.tokens) request.prompt.push_back(scored.token);
  const Reply second = desk.ask(request);
  EXPECT_EQ(desk.cached, request.prompt.size() - 1);
  EXPECT_EQ(second, Desk(model, *executor, roomy).ask(request));

  // A recurrent state is kept at a fork once it has been met.
  desk.ask(question(model, 330, 2, {}));
  desk.ask(question(model, 330, 3, {}));
  EXPECT_GE(desk.cached, 320);
}

TEST_P(Sparse, NoBitDependsOnChunksThreadsTheCrowdPreemptionOrEitherCache) {
  const auto plain = model.on_cpu(Format::f16, 1);
  std::vector<Request> requests;
  std::vector<std::array<Reply, 2>> cold;  // dense, then sparse
  for (const size_t document : {200, 1000, 1048, 1048, 1111, 1120, 1400}) {
    Request& request = requests.emplace_back(question(model, document, requests.size(), {}));
    request.max_tokens = 5 + document % 70;
    if (document > 1100) request.prompt[document - 1111] = 0;
    cold.push_back({Desk(model, *plain, roomy).ask(request)});
    request.prefill.mode = PrefillMode::sparse;
    cold.back()[1] = Desk(model, *plain, roomy).ask(request);
  }
  size_t preemptions = 0;
  uint64_t draws = 0;
  const auto below = [&](size_t end) { return random_bits(1, draws++) % end; };
  for (size_t round = 0; round < 12; ++round) {
    SCOPED_TRACE(round);
    const auto executor = model.on_cpu(Format::f16, 1 + below(3));
    const size_t chunk = 20 + below(300);
    const PageLayout& layout = executor->layout();
    const size_t least =
        sequence_pages(model.graph, layout, 1520, chunk) + staging_pages(layout, 1440);
    const TemporaryFolder folder;
    DiskCache disk({folder.path(), layout.bytes * (20 + below(300))}, {}, 1, *executor);
    for (size_t start = 0; start < 2; ++start) {
      Desk desk(model, *executor,
                {least + below(2) * below(test_pages - least), chunk, 1 + below(5), below(200),
                 below(2) ? &disk : nullptr});
      std::map<RequestId, std::pair<size_t, PrefillMode>> asked;
      for (size_t i = 0; i < 6; ++i) {
        const size_t index = below(requests.size());
        Request request = requests[index];
        request.prefill.mode = static_cast<PrefillMode>(below(3));
        const RequestId id = desk.engine.submit(request);
        asked[id] = {index, request.prefill.mode};
        for (size_t steps = below(2) * below(40); steps > 0; --steps) desk.step();
        if (below(6) > 0) continue;
        desk.engine.cancel(id);
        asked.erase(id);
      }
      for (size_t steps = 0; !desk.engine.idle() || desk.engine.has_backlog(); ++steps) {
        ASSERT_LT(steps, 20000);
        desk.step();
      }
      for (const auto& [id, what] : asked) {
        const Reply& reply = desk.replies.at(id);
        const bool is_sparse = what.second == PrefillMode::automatic
                                   ? !reply.kept.empty()
                                   : what.second == PrefillMode::sparse;
        ASSERT_EQ(reply, cold[what.first][is_sparse]);
      }
      ASSERT_EQ(desk.engine.load().pages_in_use, 0);
      preemptions += desk.engine.load().preemptions;
    }
  }
  EXPECT_GT(preemptions, 0);
}

TEST_P(Sparse, EveryInstructionSetSelectsAlike) {
  const Request request = question(model, 1000, 1, PrefillMode::sparse);
  const Reply expected = Desk(model, *model.on_cpu(Format::q8_0), roomy).ask(request);
  for (const cpu::Isa& isa : cpu::runnable_isas())
    EXPECT_EQ(Desk(model, *model.on_cpu(Format::q8_0, 2, isa), roomy).ask(request), expected);
}

TEST(SparsePrompt, IsNothingWithLittleToDrop) {
  EXPECT_FALSE(sparse_prompt({PrefillMode::sparse}, 1023));
  EXPECT_EQ(sparse_prompt({PrefillMode::sparse}, 1024)->lead, 256);
  EXPECT_FALSE(sparse_prompt({PrefillMode::dense}, 9000));
}

TEST(Selection, RanksBlocksByTheirPeakOrHalfOfANeighbours) {
  const std::vector<float> two_heads = {0.5, 0, 0, 0, 0.5, 0, 0.875, 0, 0.125, 0, 0, 0};
  std::span<const float> unread = two_heads;
  BlockMasses masses(2, 6);
  masses.add(1, unread);
  EXPECT_TRUE(unread.empty());
  EXPECT_THAT(masses.mass_ahead({false, true, true, true, true, true}),
              ElementsAre(0, 18. / 19, 16. / 19, 8. / 19, 0, 12. / 19));
}

}  // namespace
}  // namespace sluice
