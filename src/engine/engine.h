#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/sampler.h"
#include "engine/scheduler.h"
#include "engine/thinking.h"
#include "runtime/executor.h"
#include "text/detokenizer.h"
#include "text/stop_filter.h"

namespace sluice {

struct Request {
  std::vector<Token> prompt;
  size_t max_tokens = 0;  // the prompt and these must fit in the executor's pages
  Sampling sampling;
  std::vector<Token> stop_tokens;
  std::vector<std::string> stop_strings;
  std::optional<size_t> thinking_budget;
  bool starts_text = true;  // false if the answer continues the prompt's text
};

enum class Finish : uint8_t { stop, length };

// What a step did for one request.
struct Event {
  RequestId id;
  size_t tokens_read;
  std::optional<Token> token;  // nothing while the prompt is being read
  double logprob = 0;          // before any sampling setting
  std::string text;            // whole characters that can no longer be part of a stop string
  std::optional<Finish> finish;
};

// Generates for any number of requests, one step at a time, on the caller's thread. Its arguments
// must outlive it.
class Engine {
 public:
  Engine(const Graph& graph, const Tokenizer& tokenizer, Executor& executor,
         const ExecutorSettings& settings);

  RequestId submit(Request request);

  // Does nothing if the request has finished. Returns the text that was being held back.
  std::string cancel(RequestId id);

  std::vector<Event> step();
  bool idle() const { return running_.empty(); }

 private:
  struct Generation {
    Request request;
    std::vector<Token> history;
    Detokenizer detokenizer;
    StopFilter stops;
    std::optional<ThinkingBudget> thinking;
  };

  void choose_token(std::span<const float> logits, Event& event);

  const Graph& graph_;
  const Tokenizer& tokenizer_;
  Executor& executor_;
  Scheduler scheduler_;
  std::map<RequestId, Generation> running_;
  RequestId next_id_ = 0;
};

}  // namespace sluice
