#pragma once

#include <limits>
#include <list>
#include <memory>
#include <optional>

#include "engine/pacer.h"
#include "engine/prefix_cache.h"

namespace sluice {

using RequestId = uint64_t;

struct SchedulerSettings {
  size_t pages = 0;
  size_t max_rows = 0;
  size_t max_running = 1;
  size_t spare_pages = 0;  // that the prefix cache may keep while others are taken
  DiskCache* disk = nullptr;
};

// Decides which rows make up each step. Requests take pages as they go. When there are none, an
// older request takes a younger one's, which later resumes from what the prefix cache still has.
class Scheduler {
 public:
  struct Progress {
    RequestId id;
    size_t rows;  // none if it only took from the cache
    size_t tokens_read;
    size_t tokens_reused;  // from other requests' work
    bool has_logits;
  };
  struct Size {
    size_t rows = 0;
    size_t prompt_rows = 0;
    double work = 0;  // as RowCost counts it
  };
  struct Step {
    Batch batch;
    std::vector<Progress> progress;  // those with logits are in the batch's order
    Size size;
  };
  // Prompt rows are added until a step has this much work, but there are at least `rows` of them.
  struct Budget {
    double work = std::numeric_limits<double>::infinity();
    size_t rows = 1;
  };
  struct Load {
    size_t running = 0;
    size_t waiting = 0;
    size_t pages_in_use = 0;
    size_t preemptions = 0;  // so far
  };

  Scheduler(const Graph& graph, PageStore& store, const SchedulerSettings& settings);

  // The request will never have more than `longest` tokens in the cache.
  void add(RequestId id, std::vector<Token> prompt, size_t longest);
  void append(RequestId id, Token token);
  void remove(RequestId id);

  // A row for each request that is decoding, then rows of prompts, the shortest first. The caller
  // runs the batch, and then calls finish_step().
  Step next(Budget budget);
  void finish_step();

  Load load() const;

 private:
  struct Request {
    RequestId id;
    std::vector<Token> tokens;
    std::unique_ptr<Sequence> sequence;  // null while it waits
    size_t read = 0;                     // the sequence's tokens that have been run
    size_t furthest = 0;                 // that `read` has ever been
    size_t reused = 0;
    bool preempted = false;  // it waits until some request ends
    bool jumped = false;     // in this step
    std::optional<RowGroup> rows;

    size_t unread() const { return tokens.size() - read; }
  };

  void start_waiting();
  std::vector<Request*> skip_cached();
  bool skip_cached(Request& request, size_t& disk_pages);
  void place_prompts(std::vector<Request*> prompts, Budget budget);
  bool repeats_a_placed_prompt(const Request& request) const;
  void place(Request& request, size_t rows);
  bool preempt_younger_than(const Request& request);
  void stop(Request& request);
  Size placed() const;

  const Graph& graph_;
  SchedulerSettings settings_;
  size_t disk_pages_a_step_;
  RowCost cost_;
  PagePool pool_;
  PrefixCache cache_;
  std::list<Request> requests_;  // oldest first
  size_t passed_over_ = 0;       // steps in a row that had no room for the oldest prompt
  size_t preemptions_ = 0;
};

}  // namespace sluice
