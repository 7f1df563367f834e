#include "engine/thinking.h"

namespace sluice {

bool opens_thinking(const Tokenizer& tokenizer, std::span<const Token> prompt) {
  while (!prompt.empty() &&
         tokenizer.piece(prompt.back()).find_first_not_of(" \n") == std::string_view::npos) {
    prompt = prompt.first(prompt.size() - 1);
  }
  return !prompt.empty() && prompt.back() == tokenizer.find("<think>");
}

bool ThinkingBudget::applies_to(const Tokenizer& tokenizer) {
  return tokenizer.find("<think>") && tokenizer.find("</think>");
}

ThinkingBudget::ThinkingBudget(const Tokenizer& tokenizer, std::span<const Token> prompt,
                               size_t budget)
    : open_(tokenizer.find("<think>").value()),
      close_(tokenizer.find("</think>").value()),
      closing_(tokenizer.encode(MarkedText{"\n</think>\n\n"}, false)),
      left_(budget),
      thinking_(opens_thinking(tokenizer, prompt)) {}

std::optional<Token> ThinkingBudget::forced() const {
  return thinking_ && left_ == 0 ? std::optional(closing_[written_]) : std::nullopt;
}

void ThinkingBudget::advance(Token token) {
  if (forced()) {
    written_ = (written_ + 1) % closing_.size();
    thinking_ = written_ != 0;
  } else if (thinking_) {
    thinking_ = token != close_;
    --left_;
  } else {
    thinking_ = token == open_;
  }
}

}  // namespace sluice
