#pragma once

#include "text/grammar/grammar.h"

namespace sluice {

constexpr char32_t last_character = 0x10FFFF;

struct CharacterRange {
  char32_t first;
  char32_t last;
};

// In any order, and they may overlap.
using Characters = std::vector<CharacterRange>;

Characters complement(Characters characters);

enum class Spelling : uint8_t { json, bare };  // as inside a JSON string, or with no escapes

Rule one_character(Grammar& grammar, const Characters& characters, Spelling spelling);

}  // namespace sluice
