#include "engine/thinking.h"

#include "base/strings.h"

namespace sluice {
namespace {

std::vector<Token> tokens_of(const Tokenizer& tokenizer, std::string_view markup) {
  return tokenizer.encode(MarkedText{std::string(markup)}, false);
}

}  // namespace

std::string prompt_end(const Tokenizer& tokenizer, std::span<const Token> prompt) {
  std::string text;
  for (const Token token : prompt.last(std::min<size_t>(prompt.size(), 32)))
    text += tokenizer.piece(token);
  return text;
}

bool opens_thinking(const Tokenizer& tokenizer, std::span<const Token> prompt) {
  return tokenizer.has_thinking() &&
         trimmed_right(prompt_end(tokenizer, prompt)).ends_with(tokenizer.markup().think_open);
}

ThinkingBudget::ThinkingBudget(const Tokenizer& tokenizer, std::span<const Token> prompt,
                               size_t budget)
    : open_(tokens_of(tokenizer, tokenizer.markup().think_open)),
      close_(tokenizer.find(tokenizer.markup().think_close).value_or(-1)),
      interruption_(tokens_of(tokenizer, tokenizer.markup().interruption)),
      answer_header_(tokens_of(tokenizer, tokenizer.markup().answer_header)),
      left_(budget),
      thinking_(opens_thinking(tokenizer, prompt)) {
  // Some tokenizers would put a space before it.
  if (const auto single = tokenizer.find(tokenizer.markup().think_open)) open_ = {*single};
}

std::optional<Token> ThinkingBudget::forced() const {
  return thinking_ && left_ == 0 ? std::optional(interruption_[done_]) : std::nullopt;
}

void ThinkingBudget::advance(Token token) {
  if (forced()) {
    done_ = (done_ + 1) % interruption_.size();
    thinking_ = done_ != 0;
    if (thinking_) return;
    interruption_.insert(interruption_.end(), answer_header_.begin(), answer_header_.end());
    answer_header_.clear();
  } else if (thinking_) {
    thinking_ = token != close_;
    --left_;
  } else {
    done_ = token == open_[done_] ? done_ + 1 : token == open_[0];
    thinking_ = done_ == open_.size();
    if (thinking_) done_ = 0;
  }
}

}  // namespace sluice
