#pragma once

#include <array>
#include <deque>
#include <map>
#include <unordered_map>

#include "text/grammar/grammar.h"

namespace sluice {

// Follows a text through a pruned grammar. A state is the set of ways in which the text may go on,
// each a stack of rules. States and their transitions are worked out when they are first met.
class Matcher {
 public:
  using State = uint32_t;
  static constexpr State dead = 0;

  Matcher(const Grammar& grammar, Rule root);

  State start() const { return start_; }
  State next(State state, uint8_t byte) {
    const State known = transitions_[state][byte];
    return known == unknown ? work_out(state, byte) : known;
  }
  State next(State state, std::string_view text);

  bool may_end(State state) const;
  bool must_end(State state) const;

  size_t states() const { return stacks_of_.size(); }

  // Forgets every state but one, and returns its new number.
  State forget_all_but(State state);

  // Working out states throws Unenforceable after so many more steps, which an ambiguous grammar
  // can take.
  void allow_steps(size_t steps) { steps_left_ = steps; }
  size_t steps_left() const { return steps_left_; }

 private:
  using Stack = uint32_t;
  static constexpr Stack no_rules = 0;
  static constexpr State unknown = UINT32_MAX;

  struct Top {
    Rule rule;
    Stack below;
    // Under a limit, what is left of it. Among members, a stack of the indices of those written.
    uint32_t memory;

    bool operator==(const Top&) const = default;
  };

  struct Hash {
    size_t operator()(const Top& top) const {
      return (uint64_t{top.rule} << 32 | top.below) + top.memory * 0x9E3779B97F4A7C15;
    }
  };

  Stack push(Rule rule, Stack below, uint32_t memory = 0);
  void expand(Top top, std::vector<Stack>& pending);
  void expand_members(Top top, std::vector<Stack>& pending);
  State work_out(State state, uint8_t byte);
  State expanded(std::vector<Stack> pending);
  State number(std::vector<Stack> stacks);

  const Grammar* grammar_;
  std::vector<Top> tops_;
  std::unordered_map<Top, Stack, Hash> stack_numbers_;
  std::map<std::vector<Stack>, State> state_numbers_;
  std::vector<const std::vector<Stack>*> stacks_of_;  // sorted; each wants a byte or has no rules
  std::deque<std::array<State, 256>> transitions_;
  size_t steps_left_ = SIZE_MAX;
  State start_;
};

}  // namespace sluice
