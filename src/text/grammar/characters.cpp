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
    if (last > 0x7F) add_utf8(grammar, {std::max<char32_t>(first, 0x80), last}, forms);
  }
  forms.push_back(grammar.byte(plain));
  forms.push_back(grammar.sequence({grammar.literal("\\"), grammar.choice(std::move(escapes))}));
  return grammar.choice(std::move(forms));
}

}  // namespace sluice
