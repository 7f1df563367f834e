#include "engine/scheduler.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>
#include <set>

#include "runtime/footprint.h"

namespace sluice {
namespace {

// The scheduler needs no more of a model than its layers' windows.
Graph layers_with(const std::vector<std::optional<size_t>>& windows) {
  Graph graph;
  for (const auto& window : windows) graph.layers.push_back({.cache = {1, 16, window}});
  return graph;
}

std::vector<Token> counting(size_t count, Token first = 0) {
  std::vector<Token> tokens(count);
  std::iota(tokens.begin(), tokens.end(), first);
  return tokens;
}

// Returns the rows that it took.
size_t read_prompt(Scheduler& scheduler) {
  size_t rows = 0;
  for (auto step = scheduler.next(); !step.progress.empty(); step = scheduler.next())
    rows += step.batch.groups[0].rows();
  return rows;
}

TEST(Scheduler, PutsDecodingRowsBeforeAChunkOfPrompt) {
  const Graph graph = layers_with({std::nullopt});
  Scheduler scheduler(graph, 10, 32);
  scheduler.add(1, counting(4), 64);
  scheduler.add(2, counting(100), 128);
  EXPECT_EQ(scheduler.next().batch.groups[1].rows(), 28);
  scheduler.append(1, 9);
  const Scheduler::Step step = scheduler.next();
  EXPECT_EQ(step.batch.groups[0].positions, std::vector<uint32_t>{4});
  EXPECT_EQ(step.batch.groups[0].logit_rows, 1);
  EXPECT_EQ(step.batch.groups[1].rows(), 31);
  EXPECT_EQ(step.batch.groups[1].logit_rows, 0);
}

TEST(Scheduler, MakesARequestWaitForItsPages) {
  const Graph graph = layers_with({std::nullopt});
  Scheduler scheduler(graph, 3, 32);
  scheduler.add(1, counting(4), 128);
  scheduler.add(2, counting(4, 50), 128);
  EXPECT_EQ(scheduler.next().progress.size(), 1);
  scheduler.remove(1);
  EXPECT_EQ(scheduler.next().progress.at(0).id, 2);
}

TEST(Scheduler, ReadsOnlyWhatTheLastRequestDidNot) {
  const Graph graph = layers_with({std::nullopt, 100});
  Scheduler scheduler(graph, 64, 32);
  auto ask = [&, id = RequestId{0}](const std::vector<Token>& prompt) mutable {
    scheduler.add(++id, prompt, 1000);
    const size_t rows = read_prompt(scheduler);
    scheduler.remove(id);
    return rows;
  };
  EXPECT_EQ(ask(counting(500)), 500);
  EXPECT_EQ(ask(counting(520)), 20);
  EXPECT_EQ(ask(counting(520)), 1);
  // The window has let go of the pages that this one would need.
  EXPECT_EQ(ask(counting(200)), 200);
}

TEST(Scheduler, FreesPagesThatSlideOutOfAWindow) {
  const Graph graph = layers_with({100, 100});
  Scheduler scheduler(graph, sequence_pages(graph, 100000, 32), 32);
  scheduler.add(1, counting(100000), 100000);
  EXPECT_EQ(read_prompt(scheduler), 100000);
  EXPECT_LE(scheduler.pages_in_use(), 8);
}

// The pool throws if it runs dry.
TEST(Scheduler, FinishesEveryRequestAndNeverSharesAPage) {
  EXPECT_TRUE(rc::check([] {
    const auto upto = [](size_t most) {
      return *rc::gen::resize(100, rc::gen::inRange<size_t>(1, most + 1));
    };
    const Graph graph = layers_with({upto(200), std::nullopt, upto(70)});
    const size_t chunk = upto(150);
    Scheduler scheduler(graph, sequence_pages(graph, 500, chunk) + upto(20) - 1, chunk);
    std::map<RequestId, size_t> longest;
    for (RequestId id = 0; id < 6; ++id) {
      const size_t prompt = upto(400);
      scheduler.add(id, counting(prompt, static_cast<Token>(upto(2))),
                    longest[id] = prompt + upto(100));
    }
    while (!longest.empty()) {
      const Scheduler::Step step = scheduler.next();
      RC_ASSERT(!step.progress.empty());
      std::set<PageId> seen;
      for (const RowGroup& group : step.batch.groups) {
        for (size_t i = 0; i < graph.layers.size(); ++i) {
          const auto& [slots, table] = group.layers[i];
          RC_ASSERT(table.first * page_slots <= graph.layers[i].cache.first_visible(slots[0]));
          for (const PageId page : table.pages) RC_ASSERT(seen.insert(page).second);
        }
      }
      for (const auto& [id, read, has_logits] : step.progress) {
        if (read == longest[id]) {
          scheduler.remove(id);
          longest.erase(id);
        } else if (has_logits) {
          scheduler.append(id, 0);
        }
      }
    }
  }));
}

}  // namespace
}  // namespace sluice
