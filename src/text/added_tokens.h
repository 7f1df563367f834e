#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/token.h"
#include "text/marked_text.h"

namespace sluice {

// A token that is found whole in the text, before the rest is cut into words.
struct AddedToken {
  std::string content;
  Token id = 0;
  bool control = false;      // "special": only a template may write it
  bool normalized = false;   // sought after normalization, not before
  bool single_word = false;  // not recognised next to a letter, digit or underscore
  bool lstrip = false;       // swallows the white space before it
  bool rstrip = false;       // and after it
};

// Finds added tokens: the leftmost, and there the longest.
class AddedTokenFinder {
 public:
  // An added token, or else a stretch of text between such tokens.
  struct Segment {
    ByteRange range;
    std::optional<Token> token;
  };

  AddedTokenFinder() = default;
  explicit AddedTokenFinder(std::vector<AddedToken> tokens);

  // Both the text and the tokens are valid UTF-8. No control token is found that overlaps `data`.
  std::vector<Segment> split(std::string_view text, std::span<const ByteRange> data) const;

 private:
  const AddedToken* longest_prefix(std::string_view text, size_t bytes_before_data) const;

  std::vector<AddedToken> tokens_;  // sorted by content
  std::bitset<256> first_bytes_;
};

}  // namespace sluice
