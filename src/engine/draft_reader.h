#pragma once

#include <functional>

#include "engine/generation.h"
#include "engine/sequence.h"

namespace sluice {

// A small model that follows an answer, and guesses its next tokens. The graph and the executor
// must outlive it, and the pages must hold two sequences' last pages and states.
class DraftReader {
 public:
  struct Settings {
    size_t pages;
    size_t max_rows;
    size_t context;
    size_t target_vocabulary;
    double cost;  // of a token, as a share of the target's
  };
  // Gets a token and the model's own probability of it, and returns whether it wants another.
  using Listener = std::function<bool(Token token, double confidence)>;

  DraftReader(const Graph& graph, Executor& executor, const Settings& settings)
      : executor_(executor),
        settings_(settings),
        pool_(executor, settings.pages),
        known_(graph, pool_) {}

  double cost() const { return settings_.cost; }

  // It reads one chunk a call, so that no step waits long, and guesses nothing while it is behind.
  void guess(const Generation& generation, const Listener& listener);

 private:
  std::span<const float> catch_up(std::span<const Token> history);
  std::span<const float> run(Sequence& sequence, std::span<const Token> tokens, size_t logit_rows);

  Executor& executor_;
  Settings settings_;
  PagePool pool_;
  Sequence known_;  // never a guess
};

}  // namespace sluice
