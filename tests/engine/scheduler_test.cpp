#include "engine/scheduler.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "base/random.h"
#include "runtime/footprint.h"
#include "support/files.h"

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

using Page = std::array<uint64_t, page_slots>;
constexpr PageLayout rig_layout{sizeof(Page), page_slots};

// Stands in for an executor. A slot holds a hash of its layer and of every token up to its own, so
// a row can tell whether what it sees was written for its sequence.
class Rig final : public PageStore {
 public:
  Rig(const std::vector<std::optional<size_t>>& windows, SchedulerSettings settings,
      const std::optional<DiskCache::Settings>& disk = std::nullopt)
      : graph_(layers_with(windows)), pages_(settings.pages) {
    if (disk) settings.disk = &disk_.emplace(*disk, Digest(), windows.size(), *this);
    scheduler_.emplace(graph_, *this, settings);
  }

  void add(RequestId id, const std::vector<Token>& prompt, size_t answer = 1) {
    requests_[id] = {prompt, prompt.size() + answer - 1};
    scheduler_->add(id, prompt, requests_[id].longest);
  }

  void remove(RequestId id) {
    scheduler_->remove(id);
    requests_.erase(id);
  }

  // Returns the rows of each request that had any.
  std::map<RequestId, size_t> step(Scheduler::Budget budget = {}) {
    const Scheduler::Step step = scheduler_->next(budget);
    std::map<RequestId, size_t> rows;
    auto group = step.batch.groups.begin();
    for (const Scheduler::Progress& progress : step.progress) {
      if (progress.rows == 0) continue;
      rows[progress.id] = group->rows();
      run(*group++, requests_.at(progress.id).tokens);
    }
    scheduler_->finish_step({});
    for (const Scheduler::Progress& progress : step.progress) {
      Request& request = requests_.at(progress.id);
      if (progress.tokens_read == request.longest) {
        remove(progress.id);
      } else if (progress.has_logits) {
        scheduler_->append(progress.id, request.tokens.emplace_back(request.tokens.size() % 7));
      }
    }
    return rows;
  }

  size_t rows_to_finish() {
    size_t total = 0;
    while (!idle()) {
      for (const auto& [id, rows] : step()) total += rows;
    }
    return total;
  }

  size_t rows_to_answer(const std::vector<Token>& prompt) {
    add(0, prompt);
    return rows_to_finish();
  }

  bool idle() const { return requests_.empty(); }
  Scheduler::Load load() const { return scheduler_->load(); }

  const PageLayout& layout() const override { return rig_layout; }
  void export_page(PageId page, std::span<std::byte> into) const override {
    std::ranges::copy(std::as_bytes(std::span(pages_.at(page))), into.begin());
  }
  void import_page(PageId page, std::span<const std::byte> from) override {
    std::ranges::copy(from, std::as_writable_bytes(std::span(pages_.at(page))).begin());
  }

  void release_pages(PageId first) override {
    std::fill(pages_.begin() + first, pages_.end(), Page());
    first_released = first;
  }
  void release_memory(uint64_t bytes) { scheduler_->release_memory(bytes); }

  PageId first_released = 0;

 private:
  struct Request {
    std::vector<Token> tokens;
    size_t longest;
  };

  void run(const RowGroup& group, const std::vector<Token>& tokens) {
    for (size_t layer = 0; layer < graph_.layers.size(); ++layer) {
      const auto& [slots, table] = group.layers[layer];
      uint64_t hash = layer;
      for (size_t slot = 0; slot <= slots.back(); ++slot) {
        hash = random_bits(hash, slot < slots[0] ? tokens[slot] : group.tokens[slot - slots[0]]);
        if (slot < graph_.layers[layer].cache.first_visible(slots[0])) continue;
        uint64_t& stored = pages_.at(table.page_of(slot))[slot % page_slots];
        if (slot >= slots[0]) stored = hash;
        if (stored != hash) throw std::logic_error("a row sees another sequence's slot");
      }
    }
  }

  Graph graph_;
  std::vector<Page> pages_;
  std::optional<DiskCache> disk_;
  std::optional<Scheduler> scheduler_;
  std::map<RequestId, Request> requests_;
};

using Rows = std::map<RequestId, size_t>;
constexpr std::nullopt_t full = std::nullopt;
constexpr SchedulerSettings roomy = {
    .pages = 999, .max_rows = 32, .max_running = 8, .spare_pages = 999};

TEST(Scheduler, GivesDecodingRowsTheirPlaceAndThenTheShortestPrompt) {
  Rig rig({full}, roomy);
  rig.add(1, counting(1000, 1000));
  rig.add(2, counting(4), 9);
  EXPECT_EQ(rig.step(), (Rows{{1, 28}, {2, 4}}));
  EXPECT_EQ(rig.step(), (Rows{{1, 31}, {2, 1}}));
  EXPECT_EQ(rig.step({.work = 10}), (Rows{{1, 9}, {2, 1}}));
  EXPECT_EQ(rig.step({.work = 0, .rows = 3}), (Rows{{1, 3}, {2, 1}}));
}

TEST(Scheduler, DoesNotStarveALongPrompt) {
  Rig rig({full}, roomy);
  rig.add(0, counting(1000));
  size_t rows = 0;
  for (Token id = 1; id <= 8; ++id) {
    rig.add(id, counting(32, 100 * id));
    rows += rig.step()[0];
  }
  EXPECT_EQ(rows, 64);
}

TEST(Scheduler, ReadsOnlyWhatNoRequestHasRead) {
  Rig rig({full, 100}, roomy);
  EXPECT_EQ(rig.rows_to_answer(counting(500)), 500);
  EXPECT_EQ(rig.rows_to_answer(counting(300, 1)), 300);
  EXPECT_EQ(rig.rows_to_answer(counting(520)), 20);
  EXPECT_EQ(rig.rows_to_answer(counting(520)), 1);
  // No prompt has ended within this block.
  EXPECT_EQ(rig.rows_to_answer(counting(200)), 8);
  EXPECT_EQ(rig.rows_to_answer(counting(200)), 1);
}

TEST(Scheduler, MovesWhatItKeepsBelowWhatItReleases) {
  Rig rig({full, full}, roomy);
  for (Token first = 0; first < 10; ++first) rig.rows_to_answer(counting(128, first));
  rig.release_memory(32 * sizeof(Page));
  EXPECT_EQ(rig.first_released, 8);
  EXPECT_EQ(rig.rows_to_answer(counting(130, 9)), 2);
  EXPECT_EQ(rig.rows_to_answer(counting(130, 8)), 2);
  EXPECT_EQ(rig.rows_to_answer(counting(130, 7)), 130);
}

TEST(Scheduler, ReadsAPromptOnceForRequestsThatComeTogether) {
  Rig rig({full}, roomy);
  for (RequestId id = 0; id < 8; ++id) rig.add(id, counting(641), 2);
  EXPECT_EQ(rig.rows_to_finish(), 640 + 8 * 2);
}

TEST(Scheduler, PreemptsTheYoungerRequest) {
  Rig rig({full}, {.pages = 2, .max_rows = 128, .max_running = 2, .spare_pages = 2});
  rig.add(1, counting(64), 2);
  rig.add(2, counting(10, 100), 3);
  EXPECT_EQ(rig.step(), (Rows{{1, 64}, {2, 10}}));
  EXPECT_EQ(rig.step(), (Rows{{1, 1}}));
  EXPECT_EQ(rig.step(), (Rows{{2, 11}}));
  EXPECT_EQ(rig.load().preemptions, 1);
}

TEST(Scheduler, FreesPagesThatSlideOutOfAWindow) {
  Rig rig({100, 100}, {.pages = sequence_pages(layers_with({100, 100}), rig_layout, 10000, 32),
                       .max_rows = 32});
  EXPECT_EQ(rig.rows_to_answer(counting(10000)), 10000);
}

TEST(Scheduler, EndsEveryRequestWithItsOwnSlotsAndEveryPageFree) {
  size_t preemptions = 0;
  EXPECT_TRUE(rc::check([&] {
    const auto below = [](size_t end) {
      return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, end));
    };
    const std::vector<std::optional<size_t>> windows = {
        1 + below(200), below(4) ? std::optional<size_t>() : 64, 1 + below(70)};
    const size_t chunk = 6 + below(150);
    const SchedulerSettings settings{
        sequence_pages(layers_with(windows), rig_layout, 500, chunk) + below(2) * below(40), chunk,
        1 + below(6), below(60)};
    const TemporaryFolder folder;
    const DiskCache::Settings disk{folder.path(), 1000 * (3 + below(60))};
    for (size_t start = 0; start < 2; ++start) {
      Rig rig(windows, settings, below(2) ? std::optional(disk) : std::nullopt);
      for (RequestId id = 0; id < 12; ++id) {
        std::vector<Token> prompt = counting(1 + below(400));
        if (below(2)) ++prompt[below(prompt.size())];
        rig.add(id, prompt, 1 + below(100));
        for (size_t steps = below(3) * below(20); steps > 0; --steps) rig.step({1.0 * below(200)});
        if (below(4) == 0) rig.remove(below(id + 1));
      }
      for (size_t steps = 0; !rig.idle(); ++steps) {
        RC_ASSERT(steps < size_t{10000});
        rig.step();
      }
      RC_ASSERT(rig.load().pages_in_use == size_t{0});
      preemptions += rig.load().preemptions;
    }
  }));
  EXPECT_GT(preemptions, 100);
}

TEST(Pacer, SlowsAtOnceAndSpeedsUpByDegrees) {
  Pacer pacer;
  pacer.observe(100, 1);
  pacer.observe(100, 2);
  EXPECT_DOUBLE_EQ(pacer.work_in(1), 50);
  pacer.observe(100, 1);
  EXPECT_GT(pacer.work_in(1), 50);
  EXPECT_LT(pacer.work_in(1), 100);
}

}  // namespace
}  // namespace sluice
