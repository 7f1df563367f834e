#pragma once

#include <optional>
#include <span>
#include <vector>

#include "text/tokenizer.h"

namespace sluice {

// Some templates open the <think> tag themselves, at the very end of the prompt.
bool opens_thinking(const Tokenizer& tokenizer, std::span<const Token> prompt);

// Ends a model's thinking after so many tokens, by writing the closing tag in its place.
class ThinkingBudget {
 public:
  static bool applies_to(const Tokenizer& tokenizer);

  ThinkingBudget(const Tokenizer& tokenizer, std::span<const Token> prompt, size_t budget);

  // The token that must come next, if the model has no choice.
  std::optional<Token> forced() const;
  void advance(Token token);

 private:
  Token open_;
  Token close_;
  std::vector<Token> closing_;
  size_t left_;
  size_t written_ = 0;  // of `closing_`
  bool thinking_;
};

}  // namespace sluice
