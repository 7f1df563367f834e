#pragma once

#include <string>

#include "text/tokenizer.h"

namespace sluice {

// Turns a stream of tokens into whole UTF-8 characters. Invalid bytes become U+FFFD, as with
// Python's errors="replace", and control tokens print nothing.
class Detokenizer {
 public:
  // `starts_text` is false when the tokens continue a text, whose next space must be kept.
  // The tokenizer has to stay where it is while this is in use.
  Detokenizer(const Tokenizer& tokenizer, bool starts_text);

  std::string push(Token token);

  // U+FFFD if the last character was left unfinished.
  std::string finish();

 private:
  std::string release(size_t length);

  const Tokenizer* tokenizer_;
  bool strips_space_;
  std::string held_;
};

}  // namespace sluice
