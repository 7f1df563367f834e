#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "text/pattern.h"

namespace sluice {

// Cuts text into the words that no token may span. Each step works on the words of the last.
struct PreTokenizer {
  // What becomes of a match.
  enum class Behavior { removed, isolated, merged_with_previous, merged_with_next, contiguous };
  struct Split {
    Pattern pattern;
    Behavior behavior = Behavior::isolated;
    bool invert = false;
  };

  // Writes spaces as `mark`, and puts one before words that lack it: none, the text's first or all.
  enum class Prefix { never, first, always };
  struct MarkSpaces {
    std::string mark;
    Prefix prefix;
  };

  using Step = std::variant<Split, MarkSpaces>;
  using WordSink = std::function<void(std::string_view)>;

  // `starts_text` is false for text that follows an added token.
  void split(std::string_view text, bool starts_text, const WordSink& sink) const;

  std::vector<Step> steps;
  bool byte_level = false;  // the words end up in GPT-2's alphabet
};

// The pattern that the ByteLevel pre-tokenizer implies.
constexpr std::string_view gpt2_words =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// The pattern that the Digits pre-tokenizer implies.
constexpr std::string_view one_digit = R"(\p{N})";

}  // namespace sluice
