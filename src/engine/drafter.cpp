#include "engine/drafter.h"

#include <algorithm>
#include <bit>

namespace sluice {
namespace {

// A longer run makes its next token no likelier.
constexpr size_t longest_echo = 32;

// What a draft is expected to bring, in tokens and in steps of one row.
class Prospect {
 public:
  // Whether one more token, right with this chance if the others are, raises the rate.
  bool gains(double chance, double cost) const {
    constexpr double caution = 1.15;
    return all_right_ * chance > caution * cost * tokens_ / cost_;
  }
  void add(double chance, double cost) {
    all_right_ *= chance;
    tokens_ += all_right_;
    cost_ += cost;
  }

 private:
  double all_right_ = 1;
  double tokens_ = 1;
  double cost_ = 1;
};

}  // namespace

Echo find_echo(std::span<const Token> tokens) {
  Echo best;
  const size_t end = tokens.size();
  for (size_t next = end; next-- > 1 && best.length < longest_echo;) {
    size_t length = 0;
    while (length < std::min(next, longest_echo) &&
           tokens[next - 1 - length] == tokens[end - 1 - length])
      ++length;
    if (length > best.length) best = {length, next};
  }
  return best;
}

Drafter::HitRate& Drafter::echo_rate(size_t length) {
  return by_length_[std::min<size_t>(std::bit_width(length - 1), by_length_.size() - 1)];
}

std::vector<Token> Drafter::echo(std::span<const Token> history, size_t most) {
  const auto [length, next] = find_echo(history);
  std::vector<Token> draft;
  for (Prospect prospect; length > 0 && draft.size() < most;) {
    const double chance = echo_rate(length + draft.size()).rate;
    if (!prospect.gains(chance, row_cost())) break;
    prospect.add(chance, row_cost());
    // A run that reaches the end of the text repeats.
    draft.push_back(history[next + draft.size() % (history.size() - next)]);
  }
  return draft;
}

std::vector<Token> Drafter::ask_model(const Generation& generation, size_t most) {
  const double cost = row_cost() + model_->cost();
  Prospect prospect;
  if (!prospect.gains(of_model_.rate, cost)) {
    // A model that is not asked shows no sign of doing better, so it gets another try in time.
    of_model_.rate += 0.003 * (1 - of_model_.rate);
    return {};
  }
  std::vector<Token> draft;
  model_->guess(generation, [&](Token token, double confidence) {
    HitRate& hits = by_confidence_[(confidence > 0.3) + (confidence > 0.6) + (confidence > 0.9)];
    guesses_.emplace_back(token, &hits);
    if (!prospect.gains(hits.rate, row_cost())) return false;
    prospect.add(hits.rate, cost);
    draft.push_back(token);
    return draft.size() < most && prospect.gains(of_model_.rate, cost);
  });
  return draft;
}

std::vector<Token> Drafter::propose(const Generation& generation, size_t most) {
  guesses_.clear();
  std::vector<Token> draft = echo(generation.history(), most);
  if (draft.empty() && model_) draft = ask_model(generation, most);
  proposed_ = draft.size();
  return draft;
}

void Drafter::learn(std::span<const Token> history, size_t accepted, double seconds) {
  const size_t first = history.size() - accepted - 1;
  // Every token shows whether an n-gram would have been right, drafted or not.
  for (size_t i = first; i < history.size(); ++i) {
    const auto [length, next] = find_echo(history.first(i));
    if (length > 0) echo_rate(length).observe(history[next] == history[i]);
  }
  for (size_t i = 0; i < std::min(guesses_.size(), accepted + 1); ++i) {
    const auto [token, hits] = guesses_[i];
    hits->observe(token == history[first + i]);
    of_model_.observe(token == history[first + i]);
  }

  if (proposed_ == 0) {
    plain_seconds_ = 0.7 * plain_seconds_.value_or(seconds) + 0.3 * seconds;
    // One slow step must not end drafting for good.
    row_cost_ += 0.005 * (std::min(row_cost_, 0.25) - row_cost_);
  } else if (plain_seconds_) {
    const double timed = (seconds / *plain_seconds_ - 1) / proposed_;
    row_cost_ += 0.15 * (std::clamp(timed, 0.08, 1.0) - row_cost_);
  }
}

}  // namespace sluice
