#include "text/grammar/matcher.h"

#include <algorithm>
#include <unordered_set>

namespace sluice {

Matcher::Matcher(const Grammar& grammar, Rule root) : grammar_(&grammar), tops_(1) {
  number({});
  start_ = expanded({push(root, no_rules)});
}

Matcher::Stack Matcher::push(Rule rule, Stack below) {
  const auto [entry, is_new] =
      stack_numbers_.try_emplace(uint64_t{rule} << 32 | below, tops_.size());
  if (is_new) tops_.push_back({rule, below});
  return entry->second;
}

Matcher::State Matcher::number(std::vector<Stack> stacks) {
  const auto [entry, is_new] = state_numbers_.try_emplace(std::move(stacks), stacks_of_.size());
  if (is_new) {
    stacks_of_.push_back(&entry->first);
    transitions_.emplace_back().fill(unknown);
  }
  return entry->second;
}

// A pair's second rule takes the pair's place, so a loop comes back to the same stack.
Matcher::State Matcher::expanded(std::vector<Stack> pending) {
  using Kind = Grammar::Node::Kind;
  constexpr size_t max_stacks = size_t{1} << 21;
  std::unordered_set<Stack> seen;
  std::vector<Stack> stacks;
  while (!pending.empty()) {
    if (steps_left_ == 0 || tops_.size() > max_stacks)
      throw Unenforceable("it is too ambiguous; make its anyOf and its patterns simpler");
    --steps_left_;
    const Stack stack = pending.back();
    pending.pop_back();
    if (!seen.insert(stack).second) continue;
    const auto [rule, below] = tops_[stack];
    const Grammar::Node& node = grammar_->node(rule);
    if (stack == no_rules || node.kind == Kind::byte) {
      stacks.push_back(stack);
    } else if (node.kind == Kind::empty) {
      pending.push_back(below);
    } else if (node.kind == Kind::pair) {
      pending.push_back(push(node.parts[0], push(node.parts[1], below)));
    } else {
      for (const Rule part : node.parts) pending.push_back(push(part, below));
    }
  }
  std::ranges::sort(stacks);
  return number(std::move(stacks));
}

Matcher::State Matcher::work_out(State state, uint8_t byte) {
  std::vector<Stack> after;
  for (const Stack stack : *stacks_of_[state]) {
    if (stack != no_rules && grammar_->bytes_of(grammar_->node(tops_[stack].rule))[byte])
      after.push_back(tops_[stack].below);
  }
  steps_left_ -= std::min(steps_left_, stacks_of_[state]->size() / 32);
  const State result = after.empty() ? dead : expanded(std::move(after));
  return transitions_[state][byte] = result;
}

Matcher::State Matcher::next(State state, std::string_view text) {
  for (const uint8_t byte : text) state = next(state, byte);
  return state;
}

bool Matcher::may_end(State state) const {
  return state != dead && stacks_of_[state]->front() == no_rules;
}

bool Matcher::must_end(State state) const {
  return may_end(state) && stacks_of_[state]->size() == 1;
}

Matcher::State Matcher::forget_all_but(State state) {
  std::vector<Stack> kept = *stacks_of_[state];
  std::vector<Stack> first = *stacks_of_[start_];
  state_numbers_.clear();
  stacks_of_.clear();
  transitions_.clear();
  number({});
  start_ = number(std::move(first));
  return number(std::move(kept));
}

}  // namespace sluice
