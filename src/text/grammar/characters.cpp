#include "text/grammar/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace sluice {
namespace {

// The range is cut until each byte of its UTF-8 form runs over a range of its own.
void add_utf8(Grammar& grammar, CharacterRange range, std::vector<Rule>& forms) {
  const auto [first, last] = range;
  const auto cut_after = [&](char32_t at) {
    if (at < range.first || at >= range.last) return false;
    add_utf8(grammar, {range.first, at}, forms);
    add_utf8(grammar, {at + 1, range.last}, forms);
    return true;
  };
  for (const char32_t edge : {0x7FF, 0xD7FF, 0xDFFF, 0xFFFF}) {
    if (cut_after(edge)) return;
  }
  if (first >= 0xD800 && last <= 0xDFFF) return;
  for (const char32_t low : {0x3F, 0xFFF, 0x3FFFF}) {
    if ((first & ~low) == (last & ~low)) break;
    if ((first & low) != 0 && cut_after(first | low)) return;
    if ((last & low) != low && cut_after((last & ~low) - 1)) return;
  }
  std::array<uint8_t, 4> from{};
  std::array<uint8_t, 4> to{};
  utf8proc_encode_char(first, from.data());
  std::vector<Rule> bytes(utf8proc_encode_char(last, to.data()));
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = grammar.byte(from[i], to[i]);
  forms.push_back(grammar.sequence(bytes));
}

// So many hexadecimal digits, in either case.
Rule hex_between(Grammar& grammar, char32_t first, char32_t last, int digits) {
  if (digits == 0) return Grammar::empty;
  const char32_t unit = 1U << 4 * (digits - 1);
  std::vector<Rule> ways;
  for (char32_t from = first; from <= last;) {
    const bool is_whole = from % unit == 0 && last - from >= unit - 1;
    const char32_t to =
        is_whole ? (last + 1) / unit * unit - 1 : std::min<char32_t>(last, from | (unit - 1));
    Grammar::Bytes leading;
    for (char32_t digit = from / unit; digit <= to / unit; ++digit)
      leading.set("0123456789abcdef"[digit]).set("0123456789ABCDEF"[digit]);
    ways.push_back(grammar.sequence(
        {grammar.byte(leading), hex_between(grammar, from % unit, to % unit, digits - 1)}));
    from = to + 1;
  }
  return grammar.choice(std::move(ways));
}

// What follows the backslash in \u00e9, or in the first of a surrogate pair.
void add_escapes(Grammar& grammar, CharacterRange range, std::vector<Rule>& escapes) {
  const auto code = [&](char32_t first, char32_t last) {
    return grammar.sequence({grammar.literal("u"), hex_between(grammar, first, last, 4)});
  };
  for (const CharacterRange plane : {CharacterRange{0x7F, 0xD7FF}, {0xE000, 0xFFFF}}) {
    const char32_t first = std::max(range.first, plane.first);
    if (const char32_t last = std::min(range.last, plane.last); first <= last)
      escapes.push_back(code(first, last));
  }
  for (char32_t from = std::max<char32_t>(range.first, 0x10000); from <= range.last;) {
    const bool is_whole = from % 1024 == 0 && range.last - from >= 1023;
    const char32_t to =
        is_whole ? (range.last + 1) / 1024 * 1024 - 1 : std::min<char32_t>(range.last, from | 1023);
    escapes.push_back(
        grammar.sequence({code(0xD7C0 + from / 1024, 0xD7C0 + to / 1024), grammar.literal("\\"),
                          code(0xDC00 + from % 1024, 0xDC00 + to % 1024)}));
    from = to + 1;
  }
}

}  // namespace

Characters complement(Characters characters) {
  std::ranges::sort(characters, {}, &CharacterRange::first);
  Characters others;
  char32_t next = 0;
  for (const auto& [first, last] : characters) {
    if (first > next) others.push_back({next, first - 1});
    next = std::max<char32_t>(next, last + 1);
  }
  if (next <= last_character) others.push_back({next, last_character});
  return others;
}

Rule one_character(Grammar& grammar, const Characters& characters, Spelling spelling) {
  Grammar::Bytes plain;
  std::vector<Rule> escapes;
  std::vector<Rule> forms;
  for (const auto& [first, last] : complement(complement(characters))) {
    for (char32_t c = first; c <= std::min<char32_t>(last, 0x7F); ++c) {
      const std::string quoted = nlohmann::json(std::string(1, static_cast<char>(c))).dump();
      if (spelling == Spelling::json && quoted[1] == '\\') {
        escapes.push_back(grammar.literal(std::string_view(quoted).substr(2, quoted.size() - 3)));
      } else {
        plain.set(c);
      }
    }
    if (spelling == Spelling::json) add_escapes(grammar, {first, last}, escapes);
    if (last > 0x7F) add_utf8(grammar, {std::max<char32_t>(first, 0x80), last}, forms);
  }
  if (spelling == Spelling::json && plain['/']) escapes.push_back(grammar.literal("/"));
  forms.push_back(grammar.byte(plain));
  forms.push_back(grammar.sequence({grammar.literal("\\"), grammar.choice(std::move(escapes))}));
  return grammar.choice(std::move(forms));
}

}  // namespace sluice
