#pragma once

#include <string>

#include "text/grammar/characters.h"

namespace sluice {

struct StringLimits {
  std::vector<std::string> patterns;
  size_t least = 0;  // characters
  std::optional<size_t> most;
};

// The texts within all the limits. The rules are a
// deterministic automaton, so that a pattern too ambiguous to follow is refused here and not half
// way through an answer. The work is taken from `steps`.
Rule string_within(Grammar& grammar, const StringLimits& limits, Spelling spelling, size_t& steps);

// Any text in the alphabet but the names.
Rule string_except(Grammar& grammar, const std::vector<std::string>& names,
                   const Characters& alphabet, Spelling spelling);

}  // namespace sluice
