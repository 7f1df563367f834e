#include "text/grammar/matcher.h"

#include <algorithm>
#include <unordered_set>

namespace sluice {

Matcher::Matcher(const Grammar& grammar, Rule root) : grammar_(&grammar), tops_(1) {
  number({});
  start_ = expanded({push(root, no_rules)});
}

Matcher::Stack Matcher::push(Rule rule, Stack below, uint32_t memory) {
  const auto [entry, is_new] = stack_numbers_.try_emplace({rule, below, memory}, tops_.size());
  if (is_new) tops_.push_back(entry->first);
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
void Matcher::expand(Top top, std::vector<Stack>& pending) {
  using Kind = Grammar::Node::Kind;
  const Grammar::Node& node = grammar_->node(top.rule);
  if (node.kind == Kind::empty) {
    pending.push_back(top.below);
  } else if (node.kind == Kind::pair) {
    pending.push_back(push(node.parts[0], push(node.parts[1], top.below)));
  } else if (node.kind == Kind::choice) {
    for (const Rule part : node.parts) pending.push_back(push(part, top.below, top.memory));
  } else if (node.kind == Kind::limit) {
    pending.push_back(push(node.parts[0], top.below, node.value));
  } else if (node.kind != Kind::counted) {
    expand_members(top, pending);
  } else if (top.memory > node.value) {
    pending.push_back(push(node.parts[0], push(node.parts[1], top.below, top.memory - 1)));
  }
}

void Matcher::expand_members(Top top, std::vector<Stack>& pending) {
  const Grammar::Node& node = grammar_->node(top.rule);
  const Grammar::Members& list = grammar_->members_of(node);
  std::vector<bool> is_written(list.named.size());
  for (Stack written = top.memory; written != no_rules; written = tops_[written].below)
    is_written[tops_[written].rule] = true;
  steps_left_ -= std::min(steps_left_, list.named.size() / 8);

  std::vector<uint32_t> may_come;
  bool lacks_required = false;
  for (uint32_t i = 0; i < list.named.size(); ++i) {
    if (is_written[i]) continue;
    const bool required = list.named[i].required;
    if (!required || !lacks_required || !list.keeps_required_order) may_come.push_back(i);
    lacks_required |= required;
  }
  const bool has_other = list.other != Grammar::nothing;
  if (node.kind == Grammar::Node::Kind::after_member) {
    if (!lacks_required) pending.push_back(top.below);
    if (has_other || !may_come.empty())
      pending.push_back(push(list.separator, push(top.rule - 1, top.below, top.memory)));
    return;
  }
  const auto then = [&](Stack written) { return push(top.rule + 1, top.below, written); };
  for (const uint32_t i : may_come)
    pending.push_back(push(list.named[i].rule, then(push(i, top.memory))));
  if (has_other) pending.push_back(push(list.other, then(top.memory)));
}

Matcher::State Matcher::expanded(std::vector<Stack> pending) {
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
    if (stack == no_rules || grammar_->node(tops_[stack].rule).kind == Grammar::Node::Kind::byte) {
      stacks.push_back(stack);
    } else {
      expand(tops_[stack], pending);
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
