#pragma once

#include <string>
#include <variant>
#include <vector>

#include "text/marked_text.h"
#include "text/pattern.h"

namespace sluice {

// Marking spaces triples a text at most, and so does NFC.
constexpr size_t max_normalizer_growth = 9;

// Rewrites text before it is split into words.
struct Normalizer {
  struct Nfc {};
  struct Prepend {
    std::string prefix;
  };
  struct Replace {
    Pattern pattern;
    std::string content;
  };
  using Step = std::variant<Nfc, Prepend, Replace>;

  // The data ranges move with their bytes, and take in whatever replaces any of them.
  MarkedText apply(MarkedText text) const;

  std::vector<Step> steps;
};

}  // namespace sluice
