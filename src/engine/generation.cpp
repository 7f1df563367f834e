#include "engine/generation.h"

#include <algorithm>
#include <cmath>

namespace sluice {

namespace {

AnswerStops::Form form_of(const Tokenizer& tokenizer, const Request& request,
                          std::span<const Token> history) {
  if (!request.is_turn) return {};
  return {.has_signs = tokenizer.markup().kind != Markup::Kind::tags,
          .may_think = true,
          .is_thinking = opens_thinking(tokenizer, history.first(history.size() - request.resumed)),
          .may_call = request.has_tools,
          .has_bare_calls = request.has_bare_calls};
}

}  // namespace

Generation::Generation(const Tokenizer& tokenizer, Request request)
    : request_(std::move(request)),
      history_(std::move(request_.prompt)),
      detokenizer_(tokenizer, request_.starts_text),
      stops_(request_.stop_strings, form_of(tokenizer, request_, history_)) {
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
  if (request_.ends_loops) loops_.push(token);
  return stops_.push(translated(detokenizer_.push(token), false), false,
                     generated_ > request_.min_tokens);
}

std::string Generation::translated(const std::string& text, bool is_last) {
  return translator_ ? translator_->push(text, is_last) : text;
}

std::vector<Token> Generation::banned_now() const {
  std::vector<Token> tokens;
  if (generated_ == 0) tokens = request_.banned_first;
  // A grammar decides for itself where its answer may end.
  if (generated_ < request_.min_tokens && !constraint_)
    tokens.insert(tokens.end(), request_.stop_tokens.begin(), request_.stop_tokens.end());
  for (const std::vector<Token>& sequence : request_.banned) {
    if (sequence.size() <= history_.size() + 1 &&
        std::equal(sequence.rbegin() + 1, sequence.rend(), history_.rbegin()))
      tokens.push_back(sequence.back());
  }
  return tokens;
}

Token Generation::pick(std::span<const float> logits) {
  // Under a grammar, a <think> tag may be only text inside a string.
  const std::optional<Token> forced = thinking_ ? thinking_->forced() : std::nullopt;
  if (forced && (!constraint_ || constraint_->allows(*forced))) return *forced;
  if (forced) thinking_.reset();
  std::vector<float> allowed;
  if (const std::vector<Token> banned = banned_now(); !banned.empty()) {
    allowed.assign(logits.begin(), logits.end());
    for (const size_t token : banned) {
      if (token < allowed.size()) allowed[token] = -INFINITY;
    }
    if (std::ranges::all_of(allowed, [](float logit) { return std::isinf(logit); }))
      fail(
          "Every token is suppressed or ends the answer too soon. Lower min_tokens, or check the "
          "model's generation_config.json.");
    logits = allowed;
  }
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
  } else if (loops_.found()) {
    output.finish = Finish::loop;
  }
  if (output.finish) {
    output.text += flush();
    output.stop_string = stops_.found();
  }
  return output;
}

std::string Generation::flush() {
  return stops_.push(translated(detokenizer_.finish(), true), true,
                     generated_ > request_.min_tokens);
}

}  // namespace sluice
