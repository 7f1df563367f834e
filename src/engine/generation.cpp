#include "engine/generation.h"

#include <algorithm>

namespace sluice {

Generation::Generation(const Tokenizer& tokenizer, Request request)
    : request_(std::move(request)),
      history_(std::move(request_.prompt)),
      detokenizer_(tokenizer, request_.starts_text),
      stops_(request_.stop_strings) {
  generated_ = request_.resumed;
  const size_t prompt_tokens = history_.size() - generated_;
  const auto prompt = std::span(history_).first(prompt_tokens);
  if (request_.thinking_budget) thinking_.emplace(tokenizer, prompt, *request_.thinking_budget);
  if (request_.is_turn && tokenizer.markup().kind != Markup::Kind::tags)
    translator_.emplace(tokenizer.markup(), prompt_end(tokenizer, prompt),
                        request_.constraint.has_value());
  if (request_.constraint) constraint_.emplace(*request_.constraint, request_.stop_tokens);
  for (const Token token : std::span(history_).subspan(prompt_tokens)) advance(token);
}

std::string Generation::advance(Token token) {
  if (thinking_) thinking_->advance(token);
  if (constraint_) constraint_->advance(token);
  return stops_.push(translated(detokenizer_.push(token), false));
}

std::string Generation::translated(const std::string& text, bool is_last) {
  return translator_ ? translator_->push(text, is_last) : text;
}

Token Generation::pick(std::span<const float> logits) {
  // Under a grammar, a <think> tag may be only text inside a string.
  const std::optional<Token> forced = thinking_ ? thinking_->forced() : std::nullopt;
  if (forced && (!constraint_ || constraint_->allows(*forced))) return *forced;
  if (forced) thinking_.reset();
  if (!constraint_) return sample(logits, request_.sampling, history_, generated_);
  return sample(constraint_->masked(logits), request_.sampling, history_, generated_);
}

Output Generation::choose(std::span<const float> logits) {
  check_logits(logits);
  const Token token = pick(logits);
  Output output{{token, 0}};
  if (request_.wants_logprobs) {
    const double normaliser = log_normaliser(logits);
    output.chosen.logprob = logits[token] - normaliser;
    for (const Token other : likeliest(logits, request_.top_logprobs))
      output.top.push_back({other, logits[other] - normaliser});
  }
  if (request_.wants_entropy) output.entropy = entropy(logits);
  history_.push_back(token);
  ++generated_;

  output.ends_turn = std::ranges::count(request_.stop_tokens, token) > 0;
  if (!output.ends_turn) output.text = advance(token);
  if (output.ends_turn || stops_.stopped() || (constraint_ && constraint_->is_complete())) {
    output.finish = Finish::stop;
  } else if (tokens_left() == 0) {
    output.finish = Finish::length;
  }
  if (output.finish) {
    output.text += flush();
    output.stop_string = stops_.found();
  }
  return output;
}

std::string Generation::flush() {
  if (stops_.stopped()) return "";
  const std::string rest = stops_.push(translated(detokenizer_.finish(), true));
  return rest + stops_.finish();
}

}  // namespace sluice
