#include "text/grammar/json_rules.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "text/grammar/characters.h"
#include "text/grammar/numbers.h"
#include "text/grammar/strings.h"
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
       g.choice({g.literal("0"), g.sequence({g.byte('1', '9'), g.repeat(digit, 0, 29)})})});
  // An exponent of three digits could overflow, so it needs the form that has bounds.
  number = g.choice(
      {g.sequence({integer, g.optional(g.sequence({g.literal("."), g.repeat(digit, 1, 30)})),
                   g.optional(g.sequence(
                       {g.any_of("eE"), g.optional(g.any_of("+-")), g.repeat(digit, 1, 2)}))}),
       number_between(g, {}, {}, false)});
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

Rule JsonRules::key_except(std::vector<std::string> names) {
  if (syntax == Syntax::json)
    return quoted(string_except(grammar, names, {{0, last_character}}, Spelling::json));
  Characters alphabet;
  for (const uint8_t code : bare_key_bytes) alphabet.push_back({code, code});
  names.emplace_back();
  return string_except(grammar, names, alphabet, Spelling::bare);
}

Rule JsonRules::constant(const Json& fixed) {
  if (syntax == Syntax::gemma4 && fixed.is_string()) {
    const std::string text = fixed;
    return text.find(Markup::gemma4_quote) == std::string::npos ? quoted(grammar.literal(text))
                                                                : Grammar::nothing;
  }
  if (fixed.is_primitive()) return grammar.literal(fixed.dump());
  std::vector<Rule> parts;
  for (const auto& [name, part] : fixed.items())
    parts.push_back(fixed.is_array() ? constant(part) : member(key(name), constant(part)));
  return fixed.is_array() ? array_of(tuple(parts, parts.size()))
                          : object_of(tuple(parts, parts.size()));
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

Rule JsonRules::tuple(const std::vector<Rule>& items, size_t least, Rule rest) {
  for (size_t i = items.size(); i-- > 0;) {
    rest = grammar.sequence({i > 0 ? comma : Grammar::empty, items[i], rest});
    if (i >= least) rest = grammar.optional(rest);
  }
  return rest;
}

}  // namespace sluice
