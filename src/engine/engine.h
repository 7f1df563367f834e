#pragma once

#include <exception>
#include <map>

#include "engine/drafter.h"
#include "engine/scheduler.h"

namespace sluice {

// What a step did for one request. A step that checks a draft has an event for each token.
struct Event {
  RequestId id;
  size_t tokens_read;
  size_t cached_tokens;                      // of the prompt, that other requests had read
  std::optional<Output> output;              // nothing while the prompt is being read
  std::exception_ptr error;                  // which ended this request, and no other
  std::shared_ptr<const Survival> survival;  // null unless its prompt is read sparsely
  std::optional<double> seconds_left;        // predicted, while the prompt is being read
  size_t prompt_tokens = 0;                  // without those that it resumed
  std::vector<float> glimpse;  // of the row that gave the output, if the request asked for one
  size_t drafted = 0;          // these two in the first event of such a step
  size_t accepted = 0;

  bool is_last() const { return error || (output && output->finish); }
};

struct EngineSettings {
  SchedulerSettings scheduler;
  bool paced = false;  // size steps by time, so that nobody waits long behind a prompt
  std::optional<Speculation> speculation;
};

// Generates for any number of requests, one step at a time, on the caller's thread. Its arguments
// must outlive it.
class Engine {
 public:
  Engine(const Graph& graph, const Tokenizer& tokenizer, Executor& executor,
         const EngineSettings& settings);

  RequestId submit(Request request);

  // Does nothing if the request has finished. Returns the text that was being held back.
  std::string cancel(RequestId id);

  // It may give no event, as when it only finds that a cached file is damaged.
  std::vector<Event> step();
  bool idle() const { return running_.empty(); }

  // If so, a step while it is idle reads more of the prompts that `auto` has answered.
  bool has_backlog() const { return load().backlog > 0; }
  void drop_backlog() { scheduler_.drop_backlog(); }
  void release_memory(uint64_t bytes_wanted) { scheduler_.release_memory(bytes_wanted); }

  Scheduler::Load load() const { return scheduler_.load(); }

 private:
  struct Running {
    size_t prompt_tokens;
    Generation generation;
    bool wants_glimpse;
    Drafter drafter;
    Countdown countdown;
  };

  Scheduler::Budget budget() const;
  std::optional<std::vector<Token>> propose();
  Event event_for(const Scheduler::Progress& progress, double seconds);
  void choose_token(std::span<const float>& logits, Event& event);
  void check_draft(std::span<const Token> draft, std::span<const float> logits, double seconds,
                   std::vector<Event>& events);

  const Graph& graph_;
  const Tokenizer& tokenizer_;
  Executor& executor_;
  Scheduler scheduler_;
  EngineSettings settings_;
  Pacer pacer_;
  std::map<RequestId, Running> running_;
  RequestId next_id_ = 0;
};

}  // namespace sluice
