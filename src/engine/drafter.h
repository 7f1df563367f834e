#pragma once

#include <array>

#include "engine/draft_reader.h"

namespace sluice {

// With the row of the last token, a step then has 16.
constexpr size_t max_draft = 15;

// The latest of the longest earlier runs that equal the end of a text.
struct Echo {
  size_t length = 0;  // none if the last token is new
  size_t next = 0;    // the position after that run
};
Echo find_echo(std::span<const Token> tokens);

struct Speculation {
  DraftReader* model = nullptr;
  std::optional<double> row_cost;  // as a share of a step of one row; unset, it is timed
};

// Guesses how one answer goes on: from n-grams of its prompt and itself, or else with a small
// model. A draft is as long as is likely to save most time, which is often nothing.
class Drafter {
 public:
  // If the target `rereads`, a wrong draft makes it run its rows again.
  Drafter(const Speculation& settings, bool rereads)
      : model_(settings.model), fixed_cost_(settings.row_cost), rereads_(rereads) {}

  std::vector<Token> propose(const Generation& generation, size_t most);

  // After the step that checked the last proposal, even an empty one.
  void learn(std::span<const Token> history, size_t accepted, double seconds);

 private:
  // How often guesses of one kind have lately been right.
  struct HitRate {
    double rate;
    void observe(bool hit) { rate += 0.08 * (hit - rate); }
  };

  HitRate& echo_rate(size_t length);
  double row_cost() const { return fixed_cost_.value_or(row_cost_) * (rereads_ ? 2 : 1); }
  std::vector<Token> echo(std::span<const Token> history, size_t most);
  std::vector<Token> ask_model(const Generation& generation, size_t most);

  DraftReader* model_;
  std::optional<double> fixed_cost_;
  bool rereads_;
  std::array<HitRate, 6> by_length_ = {{{0.1}, {0.2}, {0.35}, {0.6}, {0.75}, {0.9}}};
  std::array<HitRate, 4> by_confidence_ = {{{0.3}, {0.5}, {0.7}, {0.9}}};
  HitRate of_model_ = {0.75};

  // Costs are shares of a step of one row, as timed during this answer.
  double row_cost_ = 0.25;
  std::optional<double> plain_seconds_;

  size_t proposed_ = 0;
  std::vector<std::pair<Token, HitRate*>> guesses_;  // the model's, with any that was too unsure
};

}  // namespace sluice
