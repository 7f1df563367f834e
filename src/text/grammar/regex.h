#pragma once

#include <functional>

#include "text/grammar/characters.h"

namespace sluice {

// The whole texts that a text must be one of, or none of.
struct Condition {
  Rule rule;
  bool is_negated;
};

// What a text must meet for the pattern to be found in it. `one_of` makes the rule for a character.
// Throws Unenforceable for back-references, word boundaries, Unicode properties, and look-around
// other than look-ahead after a leading ^.
std::vector<Condition> read_pattern(Grammar& grammar, std::string_view pattern,
                                    const std::function<Rule(const Characters&)>& one_of);

}  // namespace sluice
