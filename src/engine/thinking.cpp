#include "engine/thinking.h"

#include "base/strings.h"

namespace sluice {
namespace {

constexpr size_t header_bytes = 320;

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
    : tokenizer_(&tokenizer),
      interruption_(tokens_of(tokenizer, tokenizer.markup().interruption)),
      answer_header_(tokens_of(tokenizer, tokenizer.markup().answer_header)),
      left_(budget),
      thinking_(opens_thinking(tokenizer, prompt)) {}

// A tag that is spelt out is only text. The other marks are several tokens in any case.
bool ThinkingBudget::completes(std::string_view mark, Token token) {
  if (&tokenizer_->markup() == &tag_markup) return tokenizer_->piece(token) == mark;
  recent_ += tokenizer_->piece(token);
  const size_t at = recent_.find(mark);
  // In gpt-oss's header, a recipient makes it a call.
  const bool found = at != std::string::npos &&
                     (thinking_ || recent_.rfind("to=functions.", at) == std::string::npos);
  recent_.erase(0, at != std::string::npos
                       ? recent_.size()
                       : recent_.size() - std::min(recent_.size(), header_bytes));
  return found;
}

std::optional<Token> ThinkingBudget::forced() const {
  return thinking_ && left_ == 0 ? std::optional(interruption_[written_]) : std::nullopt;
}

void ThinkingBudget::advance(Token token) {
  if (forced()) {
    written_ = (written_ + 1) % interruption_.size();
    thinking_ = written_ != 0;
    if (thinking_) return;
    interruption_.insert(interruption_.end(), answer_header_.begin(), answer_header_.end());
    answer_header_.clear();
    recent_.clear();
  } else if (thinking_) {
    thinking_ = !completes(tokenizer_->markup().think_close, token);
    --left_;
  } else {
    thinking_ = completes(tokenizer_->markup().think_open, token);
  }
}

}  // namespace sluice
