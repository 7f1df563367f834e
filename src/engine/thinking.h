#pragma once

#include <optional>
#include <span>
#include <vector>

#include "text/tokenizer.h"

namespace sluice {

// Enough of its last bytes to hold any markup.
std::string prompt_end(const Tokenizer& tokenizer, std::span<const Token> prompt);

// Some templates open a thought themselves, at the very end of the prompt.
bool opens_thinking(const Tokenizer& tokenizer, std::span<const Token> prompt);

// Ends a model's thinking after so many tokens, by writing the end of the thought in its place.
class ThinkingBudget {
 public:
  ThinkingBudget(const Tokenizer& tokenizer, std::span<const Token> prompt, size_t budget);

  // The token that must come next, if the model has no choice.
  std::optional<Token> forced() const;
  void advance(Token token);

 private:
  bool completes(std::string_view mark, Token token);

  const Tokenizer* tokenizer_;
  std::string recent_;
  std::vector<Token> interruption_;
  std::vector<Token> answer_header_;  // follows it if the model starts to think again
  size_t left_;
  size_t written_ = 0;  // of `interruption_`
  bool thinking_;
};

}  // namespace sluice
