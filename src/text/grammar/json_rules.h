#pragma once

#include "formats/json.h"
#include "text/grammar/grammar.h"

namespace sluice {

// JSON's own syntax. White space is bounded, since a model that is stuck writes it for ever.
class JsonRules {
 public:
  // In Gemma 4's calls, strings lie between quote tokens with no escapes, and keys are bare.
  enum class Syntax : uint8_t { json, gemma4 };

  explicit JsonRules(Grammar& target, Syntax wanted = Syntax::json);

  Rule quoted(Rule inside);
  Rule key(const std::string& name);
  Rule key_except(std::vector<std::string> names);
  Rule constant(const Json& fixed);
  Rule member(Rule name, Rule member_value);
  Rule array_of(Rule elements);
  Rule object_of(Rule members);

  // From `least` to `most` of `item`, with commas between them.
  Rule list(Rule item, size_t least, std::optional<size_t> most);

  // The first `least` of the items or more, in order and with commas. `rest` may follow the last.
  Rule tuple(const std::vector<Rule>& items, size_t least, Rule rest = Grammar::empty);

  Grammar& grammar;
  Syntax syntax;
  // A schema may put a model's reasons before its verdict.
  bool keeps_required_order = true;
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
