#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sluice/error.h"

namespace sluice {

using Rule = uint32_t;

constexpr size_t max_grammar_rules = size_t{1} << 20;

// Something that a grammar cannot express. The message is a clause that names it.
class Unenforceable : public Error {
 public:
  using Error::Error;
};

// A context-free grammar over bytes. A rule may recur only after a byte or at its own end. A count
// and a set of members would each take too many rules, so the matcher keeps those.
class Grammar {
 public:
  using Bytes = std::bitset<256>;

  struct Node {
    enum class Kind : uint8_t { empty, byte, pair, choice, limit, counted, member, after_member };

    Kind kind;
    uint32_t value = 0;  // a count, or an index for bytes_of() or members_of()
    std::vector<Rule> parts;
  };

  struct Member {
    Rule rule;
    bool required;
  };

  struct Members {
    std::vector<Member> named;  // each at most once
    Rule other;                 // any number of times
    Rule separator;
    bool keeps_required_order = false;
  };

  static constexpr Rule empty = 0;  // matches the empty text
  static constexpr Rule nothing = 1;

  static constexpr size_t bytes_a_rule = 96;  // with the slack of its lists

  Grammar();

  // Called before the grammar grows to so many bytes, now and then. It may throw.
  std::function<void(uint64_t bytes)> on_growth;

  Rule byte(const Bytes& allowed);
  Rule byte(uint8_t first, uint8_t last);
  Rule any_of(std::string_view bytes);
  Rule literal(std::string_view text);
  Rule sequence(const std::vector<Rule>& parts);
  Rule choice(std::vector<Rule> alternatives);
  Rule optional(Rule rule) { return choice({empty, rule}); }

  // A `most` above 65,536 is lowered to that, or to `least`.
  Rule repeat(Rule rule, size_t least, std::optional<size_t> most);

  // Any text up to the first `mark`, which is followed by `then`. With `may_end`, also any text
  // without the mark. The mark's first byte may not recur in it.
  Rule text_until(std::string_view mark, Rule then, bool may_end = false);

  // In any order.
  Rule members(Members list);

  // `automaton` is made of choices and of counted(), and may take `most` of the latter.
  Rule limit(Rule automaton, uint32_t most);
  // `item` and then `rest`, which needs at least `fewest` more.
  Rule counted(Rule item, Rule rest, uint32_t fewest);

  // For recursion: a rule that matches nothing until it is defined.
  Rule declare() { return add({Node::Kind::choice}); }
  void define(Rule declared, Rule meaning) { nodes_[declared].parts = {meaning}; }

  // Drops the alternatives that no text matches, so that an answer never enters a dead end.
  // Returns whether any text matches `root`.
  bool prune(Rule root);

  const Node& node(Rule rule) const { return nodes_[rule]; }
  const Bytes& bytes_of(const Node& node) const { return byte_sets_[node.value]; }
  const Members& members_of(const Node& node) const { return member_lists_[node.value]; }
  size_t size() const { return nodes_.size(); }

 private:
  Rule add(Node node);
  Rule pair(Rule first, Rule second);

  std::vector<Node> nodes_;
  std::vector<Bytes> byte_sets_;
  std::vector<Members> member_lists_;
  std::unordered_map<Bytes, Rule> byte_rules_;
  std::map<Rule, std::vector<Rule>> at_most_;  // for each count, from 0
};

}  // namespace sluice
