#include "text/grammar/grammar.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace sluice {

Grammar::Grammar() : nodes_{{Node::Kind::empty}, {Node::Kind::choice}} {}

Rule Grammar::add(Node node) {
  if (nodes_.size() == max_grammar_rules)
    throw Unenforceable(fmt::format("it needs more than {} rules", with_commas(max_grammar_rules)));
  constexpr size_t rules_a_report = 8192;
  if (on_growth && nodes_.size() % rules_a_report == 2)
    on_growth((nodes_.size() + rules_a_report) * bytes_a_rule);
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

Rule Grammar::byte(const Bytes& allowed) {
  if (allowed.none()) return nothing;
  if (const auto known = byte_rules_.find(allowed); known != byte_rules_.end())
    return known->second;
  byte_sets_.push_back(allowed);
  const Rule rule = add({Node::Kind::byte, static_cast<uint32_t>(byte_sets_.size() - 1)});
  return byte_rules_[allowed] = rule;
}

Rule Grammar::byte(uint8_t first, uint8_t last) {
  Bytes allowed;
  for (size_t value = first; value <= last; ++value) allowed.set(value);
  return byte(allowed);
}

Rule Grammar::any_of(std::string_view bytes) {
  Bytes allowed;
  for (const uint8_t value : bytes) allowed.set(value);
  return byte(allowed);
}

Rule Grammar::pair(Rule first, Rule second) {
  if (first == nothing || second == nothing) return nothing;
  if (first == empty || second == empty) return first == empty ? second : first;
  return add({.kind = Node::Kind::pair, .parts = {first, second}});
}

Rule Grammar::literal(std::string_view text) {
  Rule rest = empty;
  for (const uint8_t value : std::views::reverse(text)) rest = pair(byte(value, value), rest);
  return rest;
}

Rule Grammar::sequence(const std::vector<Rule>& parts) {
  Rule rest = empty;
  for (const Rule part : std::views::reverse(parts)) rest = pair(part, rest);
  return rest;
}

Rule Grammar::choice(std::vector<Rule> alternatives) {
  std::erase(alternatives, nothing);
  if (alternatives.size() <= 1) return alternatives.empty() ? nothing : alternatives[0];
  return add({.kind = Node::Kind::choice, .parts = std::move(alternatives)});
}

Rule Grammar::repeat(Rule rule, size_t least, std::optional<size_t> most) {
  constexpr size_t longest_count = 65536;
  if (most && *most < least) return nothing;
  if (rule == empty) return empty;
  Rule rest = empty;
  if (most) {
    const size_t extra = std::min(*most, std::max(least, longest_count)) - least;
    std::vector<Rule>& chain = at_most_.try_emplace(rule, 1, empty).first->second;
    while (chain.size() <= extra) chain.push_back(optional(pair(rule, chain.back())));
    rest = chain[extra];
  } else {
    rest = declare();
    define(rest, optional(pair(rule, rest)));
  }
  for (size_t i = 0; i < least && rest != nothing; ++i) rest = pair(rule, rest);
  return rest;
}

Rule Grammar::text_until(std::string_view mark, Rule then, bool may_end) {
  std::vector<Rule> matched(mark.size());  // after so many bytes of the mark
  std::ranges::generate(matched, [&] { return declare(); });
  matched.push_back(then);
  const auto first = static_cast<uint8_t>(mark[0]);
  for (size_t i = 0; i < mark.size(); ++i) {
    const auto next = static_cast<uint8_t>(mark[i]);
    define(matched[i], choice({pair(byte(next, next), matched[i + 1]),
                               next == first ? nothing : pair(byte(first, first), matched[1]),
                               pair(byte(Bytes().set().reset(next).reset(first)), matched[0]),
                               may_end ? empty : nothing}));
  }
  return matched[0];
}

// The node for a member is followed by the one for what comes after it. Its parts are those that
// prune() must look at: all that are required, or else any at all.
Rule Grammar::members(Members list) {
  const bool requires_some = std::ranges::any_of(list.named, &Member::required);
  std::vector<Rule> parts;
  for (const auto& [rule, required] : list.named) {
    if (required == requires_some) parts.push_back(rule);
  }
  if (!requires_some) parts.push_back(list.other);
  const auto index = static_cast<uint32_t>(member_lists_.size());
  member_lists_.push_back(std::move(list));
  const Rule some = add({Node::Kind::member, index, std::move(parts)});
  add({Node::Kind::after_member, index});
  return requires_some ? some : optional(some);
}

Rule Grammar::limit(Rule automaton, uint32_t most) {
  return add({Node::Kind::limit, most, {automaton}});
}

Rule Grammar::counted(Rule item, Rule rest, uint32_t fewest) {
  return add({Node::Kind::counted, fewest, {item, rest}});
}

bool Grammar::prune(Rule root) {
  std::vector<std::vector<Rule>> users(nodes_.size());
  std::vector<uint32_t> missing(nodes_.size());  // parts that must yet be shown to match something
  std::vector<Rule> shown;
  for (Rule rule = 0; rule < nodes_.size(); ++rule) {
    const Node& node = nodes_[rule];
    const bool any_will_do = node.kind == Node::Kind::choice ||
                             (node.kind == Node::Kind::member &&
                              std::ranges::none_of(members_of(node).named, &Member::required));
    missing[rule] = any_will_do ? 1 : node.parts.size();
    if (missing[rule] == 0) shown.push_back(rule);
    for (const Rule part : nodes_[rule].parts) users[part].push_back(rule);
  }
  for (size_t i = 0; i < shown.size(); ++i) {
    for (const Rule user : users[shown[i]]) {
      if (missing[user] == 0) continue;
      if (--missing[user] == 0) shown.push_back(user);
    }
  }
  for (Node& node : nodes_) {
    if (node.kind == Node::Kind::choice)
      std::erase_if(node.parts, [&](Rule part) { return missing[part] > 0; });
  }
  for (Members& list : member_lists_) {
    std::erase_if(list.named, [&](const Member& member) {
      return !member.required && missing[member.rule] > 0;
    });
    if (missing[list.other] > 0) list.other = nothing;
  }
  return missing[root] == 0;
}

}  // namespace sluice
