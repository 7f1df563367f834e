#include <deque>
#include <nlohmann/json.hpp>

#include "engine/engine.h"
#include "eval/prompt_reader.h"
#include "runtime/reference_executor.h"
#include "support/devices.h"
#include "support/memory_models.h"
#include "support/plain_selector.h"

namespace sluice {
namespace {

using testing::DoubleNear;
using testing::FloatNear;
using testing::Pointwise;

SLUICE_ON_EVERY_DEVICE(Memory);

// On a model of each kind: full attention, a window hybrid and a linear hybrid.
template <class Load>
void expect_sparse_golden(bool on_every_family, Load load) {
  const Json golden = read_json(test_data("sparse.json"));
  const auto tokens = golden["tokens"].get<std::vector<Token>>();
  const size_t length = golden["prompt_tokens"];
  for (const char* name : {"llama", "gemma3", "qwen3_5", "gemma4", "gpt_oss"}) {
    if (!on_every_family && name == std::string_view("gemma4")) break;
    SCOPED_TRACE(name);
    const Json& expected = golden[name];
    TinyModel model(name);
    expected["drop_layers"].get_to(model.graph.drop_layers);
    Prefill prefill{PrefillMode::sparse, expected["keep_mass"], std::vector<bool>(length)};
    for (const Json& range : golden["droppable"])
      std::fill(prefill.droppable.begin() + range[0], prefill.droppable.begin() + range[1], true);
    std::vector<uint16_t> depths;
    for (const Json& run : expected["depth_runs"])
      depths.insert(depths.end(), run[0].get<size_t>(), run[1].get<uint16_t>());

    const ExecutorSettings settings{Format::f32, test_pages, 100};
    const auto executor = load(model);
    PagePool pool(*executor, test_pages);
    PromptReader reader({model.graph, *executor, settings}, pool, std::span(tokens).first(length),
                        prefill);
    EXPECT_EQ(reader.survival().depths, depths);
    EXPECT_THAT(reader.logits(),
                Pointwise(FloatNear(1e-3), expected["first_logits"].get<std::vector<float>>()));
    EXPECT_THAT(executor->run({{reader.sequence().extend(std::span(tokens).subspan(length), 1)}}),
                Pointwise(FloatNear(1e-3), expected["last_logits"].get<std::vector<float>>()));
  }
}

TEST_P(Memory, SparsePrefillKeepsTheTokensAndGivesTheLogitsOfPyTorch) {
  expect_sparse_golden(is_cpu(), [&](const TinyModel& model) { return load(model); });
}

TEST(Reference, ReadsSparselyAsPyTorchDoes) {
  expect_sparse_golden(true, [](const TinyModel& model) {
    return make_reference_executor(model.graph, *model.weights, {Format::f32});
  });
}

TEST_P(Memory, PagesMatchTheirReference) {
  const TinyModel model = model_with("pages", "f32");
  EXPECT_THAT(following(answer_logits(model, *load(model), 100), model.graph.vocabulary()),
              Pointwise(DoubleNear(1e-3), memory_golden()["pages"].get<std::vector<double>>()));
}

TEST_P(Memory, PagesGiveTheSameBitsInAnyChunksAndTheDenseOnesWithinTheirBudget) {
  const TinyModel dense = model_with("full", "q8_0");
  const TinyModel paged = model_with("pages", "q8_0");
  const auto executor = load(paged, Format::f16);
  const std::vector<float> expected = answer_logits(dense, *load(dense, Format::f16), 70);
  const std::vector<float> got = answer_logits(paged, *executor, 70);
  const size_t covered =
      (320 - memory_golden()["prompt_tokens"].get<size_t>()) * dense.graph.vocabulary();
  EXPECT_TRUE(same_bits(std::span(got).first(covered), std::span(expected).first(covered)));
  EXPECT_NE(got[covered], expected[covered]);
  poison(*executor);
  EXPECT_TRUE(same_bits(answer_logits(paged, *executor, 7), got));
  EXPECT_TRUE(same_bits(answer_logits(paged, *executor, 70, false), expected));
}

// Three sequences decode together. The second fills its pages alike, so that many scores tie.
std::vector<float> decoded(const TinyModel& model, Executor& executor, uint64_t seed) {
  PagePool pool(executor, test_pages);
  std::deque<Sequence> sequences;
  const KvShape& shape = model.graph.layers[0].cache;
  std::vector<float> slots(page_slots * 2 * shape.heads * shape.head_dim);
  for (const size_t depth : {1270, 700, 315}) {
    Sequence& sequence = sequences.emplace_back(model.graph, pool);
    sequence.extend(model.random_tokens(seed, depth), 0);
    for (size_t layer = 0; layer < model.graph.layers.size(); ++layer) {
      for (const PageId page : sequence.table(layer).pages) {
        for (size_t i = 0; i < slots.size(); ++i)
          slots[i] = random_signed(depth == 700 ? seed : seed + page, i);
        executor.fill_page(layer, page, slots);
      }
    }
  }
  std::vector<float> all;
  for (size_t step = 0; step < 12; ++step) {
    Batch batch;
    for (Sequence& sequence : sequences)
      batch.groups.push_back(sequence.answer(model.random_tokens(step, 1)));
    std::ranges::copy(executor.run(batch), std::back_inserter(all));
  }
  return all;
}

TEST_P(Memory, ASelectorPicksWhatTheExecutorWouldAndIsSentEachEntryAboutOnce) {
  const TinyModel model = model_with("pages", "q8_0");
  const IndexShape& index = model.graph.layers.back().index.value();
  const size_t lists = index.heads * (model.graph.layers.size() - 2);
  const auto alone = load(model, Format::f16);
  const std::vector expected = {decoded(model, *alone, 1), decoded(model, *alone, 1000)};
  // The second has room for one sequence at a time. Only an emulated GPU can take it for a peer.
  PlainSelector roomy(index.width, 3 * lists, GetParam() == "emulated");
  PlainSelector cramped(index.width, lists);
  for (PlainSelector* selector : {&roomy, &cramped}) {
    const auto executor = load(model, Format::f16, selector);
    EXPECT_TRUE(same_bits(decoded(model, *executor, 1), expected[0]));
    EXPECT_TRUE(same_bits(decoded(model, *executor, 1000), expected[1]));
  }
  const double entries = 2.0 * lists * (1282 + 712 + 327) / index.entry_slots;
  EXPECT_NEAR(roomy.placed, entries, 0.2 * entries);

  PlainSelector idle(index.width, 0);
  EXPECT_THAT([&] { decoded(model, *load(model, Format::f16, &idle), 1); },
              fails_with("does not fit"));
  idle.pays = [](size_t, size_t) { return false; };
  EXPECT_TRUE(same_bits(decoded(model, *load(model, Format::f16, &idle), 1), expected[0]));
}

TEST_P(Memory, GlimpsesAreThoseOfTransformers) {
  TinyModel model = model_with("full", "f32");
  const Tokenizer tokenizer = model.files.tokenizer();
  const auto executor = load(model);
  Engine engine(model.graph, tokenizer, *executor, {{test_pages, 1024, 2}});
  Request request{.prompt = golden_tokens(), .max_tokens = 1, .wants_entropy = true};
  request.prompt.resize(memory_golden()["prompt_tokens"]);
  const Json& expected = memory_golden()["glimpses"];
  for (const auto& [glimpse, name] :
       {std::pair{Glimpse::attention, "attention"}, {Glimpse::hidden, "hidden"}}) {
    request.glimpse = glimpse;
    engine.submit(request);
    const Event event = engine.step().at(0);
    EXPECT_THAT(event.glimpse,
                Pointwise(FloatNear(1e-4), expected[name].get<std::vector<float>>()));
    EXPECT_NEAR(event.output->entropy, expected["entropy"].get<double>(), 1e-4);
  }
}

}  // namespace
}  // namespace sluice
