#pragma once

#include "formats/json.h"
#include "text/grammar/grammar.h"

namespace sluice {

// JSON's own syntax. White space is bounded, since a model that is stuck writes it for ever.
class JsonRules {
 public:
  struct Member {
    Rule rule;
    bool required;
  };

  // In Gemma 4's calls, strings lie between quote tokens with no escapes, and keys are bare and
  // sorted.
  enum class Syntax : uint8_t { json, gemma4 };

  explicit JsonRules(Grammar& target, Syntax wanted = Syntax::json);

  Rule quoted(Rule inside);
  Rule key(const std::string& name);
  Rule constant(const Json& fixed);
  Rule member(Rule name, Rule member_value);
  Rule array_of(Rule elements);
  Rule object_of(Rule members);

  // From `least` to `most` of `item`, with commas between them.
  Rule list(Rule item, size_t least, std::optional<size_t> most);

  // In order, with `separator` between those that are present.
  Rule in_order(const std::vector<Member>& members, Rule separator);

  Grammar& grammar;
  Syntax syntax;
  size_t string_steps = size_t{1} << 25;  // left for working out all strings' automata
  Rule space;
  Rule comma;
  Rule character;
  Rule string;
  Rule any_key;
  Rule integer;
  Rule number;
  Rule value;
  Rule object;
};

}  // namespace sluice
