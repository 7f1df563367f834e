#include "text/grammar/strings.h"

#include <algorithm>
#include <deque>
#include <set>

#include "text/grammar/matcher.h"
#include "text/grammar/regex.h"

namespace sluice {
namespace {

constexpr size_t longest = 4096;
constexpr size_t max_states = 65536;

// Runs of characters that no pattern tells apart. Each stands as one byte in a scratch grammar.
Characters alphabet_of(const std::vector<std::string>& patterns) {
  std::set<char32_t> starts = {0, last_character + 1};
  Grammar unused;
  for (const std::string& pattern : patterns) {
    read_pattern(unused, pattern, [&](const Characters& characters) {
      for (const auto& [first, last] : characters) starts.insert({first, last + 1});
      return Grammar::empty;
    });
  }
  Characters runs;
  for (auto start = starts.begin(); *start <= last_character; ++start)
    runs.push_back({*start, *std::next(start) - 1});
  if (runs.size() > 256) throw Unenforceable("a pattern has more than 256 ranges of characters");
  return runs;
}

// Follows all the conditions and the length at once.
class Automaton {
 public:
  Automaton(Grammar& grammar, StringLimits limits, Spelling spelling, size_t& steps)
      : grammar_(grammar),
        limits_(std::move(limits)),
        spelling_(spelling),
        steps_(steps),
        alphabet_(alphabet_of(limits_.patterns)) {
    if (limits_.most) limits_.most = std::min(*limits_.most, std::max(limits_.least, longest));
    const auto one_of = [&](const Characters& characters) {
      Grammar::Bytes runs;
      for (const auto& [first, last] : characters) {
        for (size_t run = run_at(first), end = run_at(last + 1); run < end; ++run) runs.set(run);
      }
      return scratch_.byte(runs);
    };
    for (const std::string& pattern : limits_.patterns) {
      for (const Condition condition : read_pattern(scratch_, pattern, one_of))
        conditions_.push_back(condition);
    }
    if (conditions_.size() > 16) throw Unenforceable("a pattern looks ahead too many times");
  }

  Rule build() {
    State start;
    for (const Condition& condition : conditions_)
      start.matched.push_back(matchers_.emplace_back(scratch_, condition.rule).start());
    const Rule root = rule_of(start);
    while (!pending_.empty()) {
      const State state = std::move(pending_.back());
      pending_.pop_back();
      grammar_.define(rules_.at(state), continuations(state));
    }
    return root;
  }

 private:
  struct State {
    std::vector<Matcher::State> matched;
    size_t length = 0;  // counted only as far as it matters

    auto operator<=>(const State&) const = default;
  };

  size_t run_at(char32_t start) const {
    return std::ranges::lower_bound(alphabet_, start, {}, &CharacterRange::first) -
           alphabet_.begin();
  }

  Rule rule_of(const State& state) {
    const auto [entry, is_new] = rules_.try_emplace(state);
    if (is_new) {
      if (rules_.size() > max_states) throw Unenforceable("a string's limits are too intricate");
      entry->second = grammar_.declare();
      pending_.push_back(state);
    }
    return entry->second;
  }

  Rule after(State state, uint8_t run) {
    if (state.length == limits_.most) return Grammar::nothing;
    if (limits_.most || state.length < limits_.least) ++state.length;
    for (size_t i = 0; i < matchers_.size(); ++i) {
      matchers_[i].allow_steps(steps_);
      state.matched[i] = matchers_[i].next(state.matched[i], run);
      steps_ = matchers_[i].steps_left();
      if (state.matched[i] == Matcher::dead && !conditions_[i].is_negated) return Grammar::nothing;
    }
    return rule_of(state);
  }

  Rule spelt(const Grammar::Bytes& runs) {
    const auto [entry, is_new] = spelt_.try_emplace(runs);
    Characters characters;
    for (size_t run = 0; is_new && run < alphabet_.size(); ++run) {
      if (runs[run]) characters.push_back(alphabet_[run]);
    }
    if (is_new) entry->second = one_character(grammar_, characters, spelling_);
    return entry->second;
  }

  Rule continuations(const State& state) {
    std::map<Rule, Grammar::Bytes> runs_to;
    for (size_t run = 0; run < alphabet_.size(); ++run) runs_to[after(state, run)].set(run);
    runs_to.erase(Grammar::nothing);
    bool may_end = state.length >= limits_.least;
    for (size_t i = 0; i < matchers_.size(); ++i)
      may_end &= matchers_[i].may_end(state.matched[i]) != conditions_[i].is_negated;
    std::vector<Rule> ways = {may_end ? Grammar::empty : Grammar::nothing};
    for (const auto& [next, runs] : runs_to) ways.push_back(grammar_.sequence({spelt(runs), next}));
    return grammar_.choice(std::move(ways));
  }

  Grammar& grammar_;
  StringLimits limits_;
  Spelling spelling_;
  size_t& steps_;
  Characters alphabet_;
  Grammar scratch_;
  std::vector<Condition> conditions_;
  std::deque<Matcher> matchers_;
  std::map<State, Rule> rules_;
  std::vector<State> pending_;
  std::unordered_map<Grammar::Bytes, Rule> spelt_;
};

}  // namespace

Rule string_within(Grammar& grammar, const StringLimits& limits, Spelling spelling, size_t& steps) {
  return Automaton(grammar, limits, spelling, steps).build();
}

}  // namespace sluice
