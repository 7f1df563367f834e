#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "parallel/share.h"
#include "support/tiny_model.h"

namespace sluice::parallel {
namespace {

size_t between(size_t least, size_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

// For each column, the ranks that have it.
std::vector<std::vector<size_t>> holders(const Split& split, size_t width) {
  std::vector<std::vector<size_t>> all(width);
  for (size_t rank = 0; rank < split.size(); ++rank) {
    RC_ASSERT(size_of(split[rank]) > size_t{0});
    RC_ASSERT(size_of(split[rank]) <= size_of(split[0]));
    for (const auto& [first, count] : split[rank]) {
      for (size_t column = first; column < first + count; ++column) all.at(column).push_back(rank);
    }
  }
  return all;
}

RC_GTEST_PROP(Split, GivesEachColumnToOneRank, ()) {
  const size_t ranks = between(2, max_ranks);
  const size_t width = between(ranks, 3000);
  for (const auto& owners : holders(even(width, ranks), width))
    RC_ASSERT(owners.size() == size_t{1});
}

RC_GTEST_PROP(Split, KeepsEachMemberWithItsHead, (bool tiled)) {
  const size_t heads = between(1, 8);
  const size_t group = between(1, 8);
  const size_t ranks = between(1, heads * group);
  const HeadSplit split(heads, heads * group, ranks, tiled);
  RC_ASSERT(split.members.size() == ranks);
  const auto of_heads = holders(split.heads, heads);
  for (size_t member = 0; const auto& owners : holders(split.members, heads * group)) {
    RC_ASSERT(owners.size() == size_t{1});
    const auto& sharers = of_heads[tiled ? member % heads : member / group];
    RC_ASSERT(std::ranges::count(sharers, owners[0]) == 1);
    RC_ASSERT(ranks > heads || sharers.size() == 1);
    ++member;
  }
}

TEST(Share, HasItsPartOfEveryMatrixAndOfTheCache) {
  const TinyModel model("qwen3_moe");
  const Graph half = Share(model.graph, Columns(model.graph, 2), 1).graph;
  for (size_t i = 0; i < half.weights.size(); ++i) {
    const Weight& whole = model.graph.weights[i];
    if (!whole.is_matrix() || whole.stays_f32) continue;
    EXPECT_LE(half.weights[i].rows, whole.rows / 2) << whole.name;
  }
  EXPECT_EQ(2 * page_layout(half, Format::f16).bytes, page_layout(model.graph, Format::f16).bytes);
}

TEST(Share, GathersFourTimesALayerAndOnceForTheTokens) {
  for (const std::string name : {"llama", "gemma3", "gpt_oss", "gpt2", "qwen3_5", "qwen3_moe"}) {
    const TinyModel model(name);
    const Graph half = Share(model.graph, Columns(model.graph, 2), 0).graph;
    const auto gathers = [](const Node& node) { return std::holds_alternative<Gather>(node.op); };
    EXPECT_EQ(std::ranges::count_if(half.nodes, gathers), 4 * half.layers.size() + 1) << name;
  }
}

TEST(Share, NeedsAHeadForEachRank) {
  const TinyModel model("llama");
  EXPECT_THAT([&] { Columns(model.graph, 5); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("at most 4 ranks")));
}

}  // namespace
}  // namespace sluice::parallel
