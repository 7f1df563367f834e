#pragma once

#include <deque>
#include <limits>
#include <list>
#include <memory>
#include <optional>

#include "engine/cache_scope.h"
#include "engine/pacer.h"
#include "engine/prefix_cache.h"
#include "engine/reading.h"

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
//
// A prompt that `auto` had read sparsely joins a backlog, and is read densely while there is no
// request, so that the cache can serve the next turn exactly.
class Scheduler {
 public:
  struct Progress {
    RequestId id;
    size_t rows;  // none if it only took from the cache
    size_t tokens_read;
    size_t tokens_reused;  // from other requests' work
    bool has_logits;
    std::shared_ptr<const Survival> survival;  // null unless its prompt is read sparsely
    double work = 0;                           // of its rows, as RowCost counts it
    double work_left = 0;                      // before its next token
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
    size_t backlog = 0;
  };

  Scheduler(const Graph& graph, PageStore& store, const SchedulerSettings& settings);

  // The request will never have more than `longest` tokens in the cache.
  void add(RequestId id, std::vector<Token> prompt, size_t longest, const Prefill& prefill = {},
           std::vector<GivenRow> given = {}, Glimpse glimpse = Glimpse::none,
           CacheScope scope = {});
  void append(RequestId id, Token token);
  void remove(RequestId id);
  void drop_backlog();
  // Between steps: releases the memory of the pages that no request holds, but for the most
  // recently used within the setting. Of those, `bytes_wanted` more are released.
  void release_memory(uint64_t bytes_wanted = 0);

  // A row for each request that is decoding, then rows of prompts, the shortest first. The caller
  // runs the batch, and then calls finish_step() with the executor's attention shares.
  Step next(Budget budget, std::span<const Token> draft = {});
  void finish_step(std::span<const float> shares);

  // How many guessed tokens, up to `most`, the next step can check. None unless one request is
  // decoding alone: the rows of several already use the arithmetic that one leaves idle.
  size_t draft_room(size_t most) const;

  // Before finish_step(), for the last tokens of a draft.
  void reject(size_t rows);

  Load load() const;

 private:
  struct Request {
    RequestId id;
    std::vector<Token> tokens;
    size_t prompt_tokens;
    Digest salt;
    std::optional<SparsePrompt> sparse;
    bool is_automatic = false;
    bool is_undecided = false;  // it may yet be read densely
    bool is_backlog = false;
    std::vector<GivenRow> given;
    Glimpse glimpse = Glimpse::none;
    size_t shared_end = SIZE_MAX;  // later rows are not what their tokens would give in a prompt

    std::unique_ptr<Reading> reading;  // null while it waits
    Extent read;                       // as of the last step that was run
    size_t furthest = 0;               // the most tokens that it has ever read
    size_t reused = 0;
    size_t fork = 0;         // where it leaves the tokens that others have read
    bool preempted = false;  // it waits until some request ends

    // In this step.
    bool jumped = false;
    std::optional<RowGroup> rows;
    std::optional<Stretch> stretch;  // of those rows

    PrefixCache::Owner owner() const { return {salt, tokens, prompt_tokens}; }
    Stretch next() const { return reading->next(tokens); }
    bool is_decoding() const;
    bool is_shareable(Extent extent) const {
      return !reading->has_selected() && extent.tokens <= shared_end;
    }
  };

  bool can_stage(size_t prompt_tokens) const;
  void start_waiting();
  std::vector<Request*> skip_cached();
  bool skip_cached(Request& request, size_t& disk_pages);
  bool skip(Request& request, PrefixCache::Aim aim, size_t& disk_pages);
  void place_prompts(std::vector<Request*> prompts, Budget budget);
  bool repeats_a_placed_prompt(const Request& request) const;
  size_t next_snapshot(const Request& request, size_t after) const;
  void place(Request& request, size_t rows);
  void place_draft(Request& request, std::span<const Token> draft);
  bool preempt_younger_than(const Request& request);
  void stop(Request& request);
  void finish_step(Request& request, std::span<const float>& shares);
  double work_of(const Request& request) const;
  Size placed() const;

  const Graph& graph_;
  SchedulerSettings settings_;
  size_t disk_pages_a_step_;
  size_t dense_slots_;
  RowCost cost_;
  PagePool pool_;
  PrefixCache cache_;
  std::list<Request> requests_;  // oldest first
  std::deque<Request> backlog_;  // the same
  size_t passed_over_ = 0;       // steps in a row that had no room for the oldest prompt
  size_t preemptions_ = 0;
};

}  // namespace sluice
