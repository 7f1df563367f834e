#include <rapidcheck.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "cpu/picker.h"
#include "engine/engine.h"
#include "memory/select.h"
#include "support/memory_models.h"
#include "support/plain_selector.h"

namespace sluice {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

class Method : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, Method,
                         testing::Values("pages", "gate", "gate-threshold", "indexer",
                                         "fast-weights"));

TEST_P(Method, MatchesItsReference) {
  const TinyModel model = model_with(GetParam(), "f32");
  EXPECT_THAT(following(answer_logits(model, *model.on_cpu(), 100), model.graph.vocabulary()),
              Pointwise(DoubleNear(1e-3), memory_golden()[GetParam()].get<std::vector<double>>()));
}

TEST(Indexer, GivesTheSameBitsWithASelector) {
  const TinyModel model = model_with("indexer", "q8_0");
  PlainSelector selector(model.graph.layers[0].index.value().width, model.graph.layers.size());
  const auto offloaded = cpu::make_executor(
      model.graph, *model.weights,
      {.kv = Format::f32, .pages = test_pages, .max_rows = 1024, .selector = &selector},
      *cpu::chosen_isa().kernels);
  EXPECT_TRUE(
      same_bits(answer_logits(model, *offloaded, 7), answer_logits(model, *model.on_cpu(), 100)));
  EXPECT_GT(selector.placed, 0);
}

// These weights are exact in bf16, so only the scorer differs. It may swap pages that nearly tie.
TEST(IntegerScores, PickThePagesThatFloatsDo) {
  for (const char* method : {"pages", "gate", "gate-threshold"}) {
    const TinyModel model = model_with(method, "bf16");
    const auto got =
        following(answer_logits(model, *model.on_cpu(), 100), model.graph.vocabulary());
    size_t close = 0;
    for (size_t i = 0; i < got.size(); ++i)
      close += std::abs(got[i] - memory_golden()[method][i].get<double>()) < 0.03 ? 1 : 0;
    EXPECT_GT(close, 0.8 * got.size()) << method;
  }
}

// Each of the three factors is rounded to 8 bits, which is 0.4% of its size.
TEST(IntegerScores, OfTheIndexerAreThoseInFloatsToWithinRounding) {
  const auto scores_at = [](const char* quant) {
    const TinyModel model = model_with("indexer", quant);
    ThreadPool pool(1);
    const cpu::Kernels& kernels = *cpu::chosen_isa().kernels;
    const cpu::Cache cache(model.graph, {Format::f32, 2}, kernels, pool);
    const cpu::PageIndex index(model.graph, 0, Format::f32, cache, kernels);
    std::vector<float> values(2000);
    for (size_t i = 0; i < values.size(); ++i) values[i] = random_signed(1, i);
    for (size_t slot = 0; slot < 100; ++slot)
      index.store_index(slot / page_slots, slot, &values[16 * slot]);
    const PageTable table{0, {0, 1}};
    const Pick op{Pick::Scorer::rectified};
    return cpu::Picker(op, 256, index, kernels, pool)
        .scores({&values[1600], &values[1900], &table, 99});
  };
  const std::vector<double> exact = scores_at("f32");
  const auto [least, most] = std::ranges::minmax(exact);
  EXPECT_THAT(scores_at("bf16"), Pointwise(DoubleNear(0.01 * (most - least)), exact));
  EXPECT_NE(scores_at("bf16"), exact);
}

TEST_P(Method, GivesTheSameBitsWithAnyThreadsChunksAndInstructionSet) {
  const TinyModel model = model_with(GetParam(), "q8_0");
  const std::vector<float> expected = answer_logits(model, *model.on_cpu(Format::q8_0, 1), 1000);
  size_t chunk = 64;
  for (const cpu::Isa& isa : cpu::runnable_isas()) {
    const auto executor = model.on_cpu(Format::q8_0, 3, isa);
    const std::vector<std::byte> nans(executor->layout().bytes, std::byte{0xFF});
    for (PageId page = 0; page < test_pages; ++page) executor->import_page(page, nans);
    EXPECT_TRUE(same_bits(answer_logits(model, *executor, std::exchange(chunk, 1)), expected))
        << isa.name;
  }
}

TEST_P(Method, GivesTheSameBitsInACrowdAndFromTheCache) {
  TinyModel model = model_with(GetParam(), "q8_0");
  const Tokenizer tokenizer = model.files.tokenizer();
  const auto executor = model.on_cpu(Format::f16);
  const auto alone = [&](const Request& request) {
    Engine engine(model.graph, tokenizer, *executor, {{test_pages, 256}});
    return replies_to(engine, {request})[0];
  };
  // One prompt, another that parts from it within a page, its next turn, and a sparse one.
  std::vector<Request> requests(3, {.prompt = model.random_tokens(1, 400), .max_tokens = 70});
  requests[1].prompt[350] ^= 1;
  for (const ScoredToken& scored : alone(requests[0])) requests[2].prompt.push_back(scored.token);
  requests.push_back({.prompt = model.random_tokens(2, 1100),
                      .max_tokens = 8,
                      .prefill = {PrefillMode::sparse, 0.8}});
  std::vector<Reply> expected(requests.size());
  std::ranges::transform(requests, expected.begin(), alone);

  Engine in_turn(model.graph, tokenizer, *executor, {{test_pages, 90, 1, test_pages}});
  for (size_t i = 0; i < requests.size(); ++i)
    EXPECT_EQ(replies_to(in_turn, {requests[i]})[0], expected[i]) << i;

  // Free rows make every n-gram a draft, and most are wrong.
  Engine guessing(model.graph, tokenizer, *executor,
                  {{test_pages, 90, 1, test_pages}, false, Speculation{.row_cost = 0}});
  for (size_t i = 0; i < requests.size(); ++i)
    EXPECT_EQ(replies_to(guessing, {requests[i]})[0], expected[i]) << i;

  requests.back() = {.prompt = model.random_tokens(3, 390), .max_tokens = 70};
  expected.back() = alone(requests.back());
  const size_t pages = 3 * sequence_pages(model.graph, executor->layout(), 540, 90) / 2;
  Engine cramped(model.graph, tokenizer, *executor, {{pages, 90, 4, pages}});
  EXPECT_EQ(replies_to(cramped, requests), expected);
  EXPECT_GT(cramped.load().preemptions, 0);
}

// Seven queries a KV head and five strips of dimensions fill no tile evenly.
TEST(Pages, ArePickedByEachLayerThatBorrowsACache) {
  const auto logits = [](const char* memory, size_t prompt) {
    const TinyModel model("gemma4", "f32", {.memory = memory, .budget = 320});
    const auto is_pick = [](const Node& node) { return std::holds_alternative<Pick>(node.op); };
    EXPECT_EQ(std::ranges::count_if(model.graph.nodes, is_pick), memory[0] == 'p' ? 2 : 0);
    const auto executor = model.on_cpu();
    PagePool pool(*executor, test_pages);
    Sequence sequence(model.graph, pool);
    executor->run({{sequence.extend(model.random_tokens(1, prompt), 0)}});
    const auto last = executor->run({{sequence.answer(model.random_tokens(2, 1))}});
    return std::vector(last.begin(), last.end());
  };
  EXPECT_EQ(logits("pages", 300), logits("full", 300));
  EXPECT_THAT(relative_error(logits("pages", 350), logits("full", 350)),
              testing::AllOf(testing::Gt(0), testing::Lt(0.2)));
}

TEST(Pages, AreAttendedToAsIfTheyWereTheWholeSequence) {
  constexpr size_t heads = 7;
  constexpr size_t run = 16;
  constexpr size_t last_slot = 40 * run + 4;
  Graph graph = model_with("full", "q8_0").graph;
  for (Layer& layer : graph.layers) layer.cache = {.heads = 1, .head_dim = 80};
  const KvShape& shape = graph.layers[0].cache;
  const auto seeded = [](uint64_t seed, size_t count) {
    std::vector<float> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = random_signed(seed, i);
    return values;
  };
  const std::vector<float> queries = seeded(last_slot + 1, heads * shape.head_dim);
  const PageTable all{0, {10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}};
  const PageTable picked{0, {11, 12, 13, 14, 15, 16}};
  cpu::Picks picks{run, {{}}};
  for (uint32_t i = 0; i <= last_slot / run; ++i) {
    if (i % 5 == 0 || i % 7 == 1 || i % 7 == 2) picks.heads[0].push_back(i);
  }
  ThreadPool pool(1);
  for (const cpu::Isa& isa : cpu::runnable_isas()) {
    for (const Format format : {Format::f32, Format::f16, Format::q8_0}) {
      cpu::Cache cache(graph, {format, 17}, *isa.kernels, pool);
      size_t kept = 0;
      for (size_t slot = 0; slot <= last_slot; ++slot) {
        const std::vector<float> row = seeded(slot, 2 * shape.head_dim);
        cache.store(shape, row.data(), &row[shape.head_dim], all.page_of(slot), slot);
        if (!std::ranges::binary_search(picks.heads[0], slot / run)) continue;
        cache.store(shape, row.data(), &row[shape.head_dim], picked.page_of(kept), kept);
        ++kept;
      }
      std::vector<float> got(queries.size());
      std::vector<float> expected(queries.size());
      const cpu::AttentionRow rows[] = {{queries.data(), &all, last_slot, got.data(), &picks},
                                        {queries.data(), &picked, kept - 1, expected.data()}};
      cache.attend(shape, {heads, 1}, rows);
      EXPECT_TRUE(same_bits(got, expected)) << isa.name;
    }
  }
}

TEST(Pages, ScoreAtLeastWhatAnyOfTheirKeysWould) {
  const TinyModel model = model_with("pages", "q8_0");
  const KvShape& shape = model.graph.layers[2].cache;
  const size_t width = shape.heads * shape.head_dim;
  const Pick op{Pick::Scorer::bound};
  ThreadPool pool(1);
  const cpu::Kernels& kernels = *cpu::chosen_isa().kernels;
  const cpu::Cache cache(model.graph, {Format::f32, 1}, kernels, pool);
  const cpu::PageIndex index(model.graph, 2, Format::f32, cache, kernels);
  const PageTable table{0, {0}};
  EXPECT_TRUE(rc::check([&](uint64_t seed) {
    // Whole numbers up to 126 are coded exactly if the largest makes the step 1.
    std::vector<float> query(width, 126.9f);
    for (size_t i = 1; i < shape.head_dim; ++i) query[i] = std::round(126 * random_signed(seed, i));
    std::vector<float> key(width);
    std::vector<double> most(page_slots / index.shape.entry_slots, -INFINITY);
    for (size_t slot = 0; slot < page_slots; ++slot) {
      // Keys that are nearly alike leave the bound no slack to hide rounding in.
      for (size_t i = 0; i < width; ++i)
        key[i] = 9 * random_signed(seed + 1, i) +
                 (seed % 2 ? 1e-3f : 1) * random_signed(seed + 2, slot * width + i);
      cache.store(shape, key.data(), key.data(), 0, slot);
      index.bound_keys(0, slot);
      double& top = most[slot / index.shape.entry_slots];
      top = std::max(
          top, std::inner_product(&query[1], &query[shape.head_dim], &key[1], 127.0 * key[0]));
    }
    const std::vector<double> bounds =
        cpu::Picker(op, width, index, kernels, pool).scores({query.data(), nullptr, &table, 63});
    RC_ASSERT(bounds.size() == most.size());
    for (size_t i = 0; i < most.size(); ++i) {
      RC_ASSERT(bounds[i] >= most[i]);
      RC_ASSERT(seed % 2 == 0 || bounds[i] < most[i] + 130 * 0.08 * shape.head_dim);
    }
  }));
}

TEST(Select, TakesTheBestAndTheLowerOfEquals) {
  EXPECT_TRUE(rc::check([](const std::vector<int8_t>& numbers, uint8_t count) {
    const std::vector<double> scores(numbers.begin(), numbers.end());
    std::multimap<double, uint32_t, std::greater<>> ranked;
    for (uint32_t i = 0; i < scores.size(); ++i) ranked.emplace(scores[i], i);
    std::vector<uint32_t> expected;
    for (const auto& [score, i] : ranked) {
      if (expected.size() < count % 40u) expected.push_back(i);
    }
    RC_ASSERT(top_k(scores, count % 40u) == expected);
  }));
  const std::vector<double> weights = {1, 5, 3, 1};
  EXPECT_THAT(top_p(weights, 0.79), ElementsAre(1, 2));
  EXPECT_THAT(top_p(weights, 0.8), ElementsAre(1, 2, 0));
  EXPECT_THAT(at_least(weights, 3), ElementsAre(1, 2));
  EXPECT_THAT(top_k(std::vector<double>{NAN, -1, NAN}, 2), ElementsAre(1, 0));
}

}  // namespace
}  // namespace sluice
