#include "text/grammar/strings.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/utf8.h"
#include "text/grammar/matcher.h"
#include "text/grammar/regex.h"

namespace sluice {
namespace {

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

// Follows all the conditions and the least length at once.
class Automaton {
 public:
  Automaton(Grammar& grammar, StringLimits limits, Spelling spelling, size_t& steps)
      : grammar_(grammar),
        limits_(std::move(limits)),
        spelling_(spelling),
        steps_(steps),
        alphabet_(alphabet_of(limits_.patterns)) {
    if (limits_.most >= UINT32_MAX) limits_.most.reset();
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
      explore(state);
    }
    const std::map<Rule, uint32_t> fewest = distances_to_an_end();
    for (const auto& [state, distance] : fewest) {
      std::vector<Rule> ways = {distance == 0 ? Grammar::empty : Grammar::nothing};
      for (const auto& [character, next] : edges_[state]) {
        if (!fewest.contains(next)) continue;
        ways.push_back(limits_.most ? grammar_.counted(character, next, fewest.at(next))
                                    : grammar_.sequence({character, next}));
      }
      grammar_.define(state, grammar_.choice(std::move(ways)));
    }
    if (!limits_.most || !fewest.contains(root)) return root;
    return fewest.at(root) > *limits_.most ? Grammar::nothing : grammar_.limit(root, *limits_.most);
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
    if (state.length < limits_.least) ++state.length;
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

  void explore(const State& state) {
    std::map<Rule, Grammar::Bytes> runs_to;
    for (size_t run = 0; run < alphabet_.size(); ++run) runs_to[after(state, run)].set(run);
    runs_to.erase(Grammar::nothing);
    bool may_end = state.length >= limits_.least;
    for (size_t i = 0; i < matchers_.size(); ++i)
      may_end &= matchers_[i].may_end(state.matched[i]) != conditions_[i].is_negated;
    const Rule rule = rules_.at(state);
    if (may_end) ends_.push_back(rule);
    for (const auto& [next, runs] : runs_to) {
      if (spelt(runs) != Grammar::nothing) edges_[rule].emplace_back(spelt(runs), next);
    }
  }

  // In characters, for each state from which a text can end.
  std::map<Rule, uint32_t> distances_to_an_end() const {
    std::multimap<Rule, Rule> before;
    for (const auto& [state, edges] : edges_) {
      for (const auto& [character, next] : edges) before.emplace(next, state);
    }
    std::map<Rule, uint32_t> distances;
    for (const Rule end : ends_) distances[end] = 0;
    std::vector<Rule> reached = ends_;
    for (size_t i = 0; i < reached.size(); ++i) {
      for (auto [edge, last] = before.equal_range(reached[i]); edge != last; ++edge) {
        if (distances.emplace(edge->second, distances.at(reached[i]) + 1).second)
          reached.push_back(edge->second);
      }
    }
    return distances;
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
  std::map<Rule, std::vector<std::pair<Rule, Rule>>> edges_;  // a character, and the state after it
  std::vector<Rule> ends_;
  std::unordered_map<Grammar::Bytes, Rule> spelt_;
};

}  // namespace

Rule string_within(Grammar& grammar, const StringLimits& limits, Spelling spelling, size_t& steps) {
  return Automaton(grammar, limits, spelling, steps).build();
}

Rule string_except(Grammar& grammar, const std::vector<std::string>& names,
                   const Characters& alphabet, Spelling spelling) {
  // Each start of a name, with the characters that follow it in any.
  std::map<std::u32string, std::u32string, std::greater<>> starts = {{U"", U""}};
  std::set<std::u32string> whole;
  for (std::string_view name : names) {
    if (name.size() > 1024) throw Unenforceable("a property's name has more than 1,024 bytes");
    std::u32string start;
    while (!name.empty()) {
      const std::u32string before = start;
      start += take_character(name);
      if (starts.try_emplace(start).second) starts[before] += start.back();
    }
    whole.insert(start);
  }
  const Rule anything = grammar.repeat(one_character(grammar, alphabet, spelling), 0, std::nullopt);
  std::map<std::pair<std::u32string, bool>, Rule> known;
  const auto character = [&](const std::u32string& listed, bool is_among) {
    const auto [entry, is_new] = known.try_emplace({listed, is_among});
    if (!is_new) return entry->second;
    Characters excluded;
    for (const char32_t code : listed) excluded.push_back({code, code});
    if (is_among) excluded = complement(excluded);
    std::ranges::copy(complement(alphabet), std::back_inserter(excluded));
    return entry->second = one_character(grammar, complement(excluded), spelling);
  };
  // A start comes after all that extend it.
  std::map<std::u32string, Rule> rests;
  for (const auto& [start, followers] : starts) {
    std::vector<Rule> ways = {whole.contains(start) ? Grammar::nothing : Grammar::empty,
                              grammar.sequence({character(followers, false), anything})};
    for (const char32_t code : followers)
      ways.push_back(grammar.sequence({character({code}, true), rests.at(start + code)}));
    rests[start] = grammar.choice(std::move(ways));
  }
  return rests.at(U"");
}

}  // namespace sluice
