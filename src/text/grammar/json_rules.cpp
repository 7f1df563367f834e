#include "text/grammar/json_rules.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "text/grammar/characters.h"
#include "text/markup.h"

namespace sluice {
namespace {

constexpr std::string_view bare_key_bytes =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.$";

Rule any_character(Grammar& g) {
  const Rule hex = g.any_of("0123456789abcdefABCDEF");
  const Rule two_hex = g.sequence({hex, hex});
  const Rule d = g.any_of("dD");
  const Rule plain = g.choice({g.sequence({g.any_of("0123456789abcefABCEF"), hex, two_hex}),
                               g.sequence({d, g.byte('0', '7'), two_hex})});
  const Rule surrogates = g.sequence(
      {d, g.any_of("89abAB"), two_hex, g.literal("\\u"), d, g.any_of("cdefCDEF"), two_hex});
  return g.choice({one_character(g, {{' ', last_character}}, Spelling::json),
                   g.sequence({g.literal("\\"), g.any_of("/bfnrt")}),
                   g.sequence({g.literal("\\u"), g.choice({plain, surrogates})})});
}

}  // namespace

JsonRules::JsonRules(Grammar& target, Syntax wanted) : grammar(target), syntax(wanted) {
  Grammar& g = grammar;
  space = g.choice({Grammar::empty, g.literal(" "),
                    g.sequence({g.literal("\n"), g.repeat(g.any_of(" \t"), 0, 24)})});
  comma = g.sequence({g.literal(","), space});
  character = any_character(g);
  any_key = string = quoted(g.repeat(character, 0, std::nullopt));
  if (syntax == Syntax::gemma4) {
    string = g.sequence(
        {g.literal(Markup::gemma4_quote), g.text_until(Markup::gemma4_quote, Grammar::empty)});
    any_key = g.choice({string, g.repeat(g.any_of(bare_key_bytes), 1, 128)});
  }
  const Rule digit = g.byte('0', '9');
  integer = g.sequence(
      {g.optional(g.literal("-")),
       g.choice({g.literal("0"), g.sequence({g.byte('1', '9'), g.repeat(digit, 0, 18)})})});
  number = g.sequence({integer, g.optional(g.sequence({g.literal("."), g.repeat(digit, 1, 20)})),
                       g.optional(g.sequence(
                           {g.any_of("eE"), g.optional(g.any_of("+-")), g.repeat(digit, 1, 2)}))});
  value = g.declare();
  object = object_of(list(member(any_key, value), 0, std::nullopt));
  g.define(value, g.choice({object, array_of(list(value, 0, std::nullopt)), string, number,
                            g.literal("true"), g.literal("false"), g.literal("null")}));
}

Rule JsonRules::quoted(Rule inside) {
  const Rule quote = grammar.literal(syntax == Syntax::json ? "\"" : Markup::gemma4_quote);
  return grammar.sequence({quote, inside, quote});
}

Rule JsonRules::key(const std::string& name) {
  const bool is_bare = syntax == Syntax::gemma4 && !name.empty() &&
                       name.find_first_not_of(bare_key_bytes) == std::string::npos;
  return is_bare ? grammar.literal(name) : constant(name);
}

Rule JsonRules::constant(const Json& fixed) {
  if (syntax == Syntax::gemma4 && fixed.is_string()) {
    const std::string text = fixed;
    return text.find(Markup::gemma4_quote) == std::string::npos ? quoted(grammar.literal(text))
                                                                : Grammar::nothing;
  }
  if (syntax == Syntax::json || fixed.is_primitive()) return grammar.literal(fixed.dump());
  std::vector<Member> parts;
  for (const auto& [name, part] : fixed.items())
    parts.push_back({fixed.is_array() ? constant(part) : member(key(name), constant(part)), true});
  return fixed.is_array() ? array_of(in_order(parts, comma)) : object_of(in_order(parts, comma));
}

Rule JsonRules::member(Rule name, Rule member_value) {
  return grammar.sequence(
      {name, grammar.literal(":"), grammar.optional(grammar.literal(" ")), member_value});
}

Rule JsonRules::array_of(Rule elements) {
  return grammar.sequence({grammar.literal("["), space, elements, space, grammar.literal("]")});
}

Rule JsonRules::object_of(Rule members) {
  return grammar.sequence({grammar.literal("{"), space, members, space, grammar.literal("}")});
}

Rule JsonRules::list(Rule item, size_t least, std::optional<size_t> most) {
  if (most == 0) return least == 0 ? Grammar::empty : Grammar::nothing;
  const Rule some = grammar.sequence(
      {item, grammar.repeat(grammar.sequence({comma, item}), least == 0 ? 0 : least - 1,
                            most ? std::optional(*most - 1) : std::nullopt)});
  return least == 0 ? grammar.optional(some) : some;
}

Rule JsonRules::in_order(const std::vector<Member>& members, Rule separator) {
  Rule as_first = Grammar::empty;
  Rule after_another = Grammar::empty;
  for (const auto& [rule, required] : std::views::reverse(members)) {
    const Rule present = grammar.sequence({rule, after_another});
    as_first = grammar.choice({present, required ? Grammar::nothing : as_first});
    after_another = grammar.choice(
        {grammar.sequence({separator, present}), required ? Grammar::nothing : after_another});
  }
  return as_first;
}

}  // namespace sluice
