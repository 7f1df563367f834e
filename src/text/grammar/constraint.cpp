#include "text/grammar/constraint.h"

#include <algorithm>
#include <limits>

namespace sluice {
namespace {

// These bound a request's memory, and the time for which one of its tokens can hold up a step.
constexpr size_t max_states = 2048;
constexpr size_t max_masks = 64;
constexpr size_t max_steps_a_token = size_t{1} << 21;

}  // namespace

SortedTokens::SortedTokens(const Tokenizer& from) : tokenizer(from) {
  for (Token token = 0; token < static_cast<Token>(from.size()); ++token) {
    if (const std::string_view bytes = from.printed(token); !bytes.empty())
      entries.push_back({bytes, token, 0});
  }
  std::ranges::sort(entries, {}, &Entry::bytes);
  for (size_t i = 1; i < entries.size(); ++i) {
    const std::string_view bytes = entries[i].bytes;
    entries[i].shared = std::ranges::mismatch(bytes, entries[i - 1].bytes).in1 - bytes.begin();
  }
}

Constraint::Constraint(Settings settings, std::vector<Token> stop_tokens)
    : settings_(std::move(settings)),
      stop_tokens_(std::move(stop_tokens)),
      matcher_(*settings_.grammar, settings_.root),
      state_(matcher_.start()) {
  matcher_.allow_steps(max_steps_a_token);
}

const std::vector<bool>& Constraint::allowed_now() {
  if (const auto known = allowed_.find(state_); known != allowed_.end()) return known->second;
  std::vector<bool> allowed(settings_.tokens->tokenizer.size());
  std::vector<Matcher::State> after = {state_};  // each byte of the last entry, until it died
  for (const auto& [bytes, token, shared] : settings_.tokens->entries) {
    after.resize(std::min<size_t>(after.size(), shared + 1));
    while (after.size() <= bytes.size() && after.back() != Matcher::dead)
      after.push_back(matcher_.next(after.back(), static_cast<uint8_t>(bytes[after.size() - 1])));
    if (after.back() != Matcher::dead) allowed[token] = true;
  }
  return allowed_[state_] = std::move(allowed);
}

bool Constraint::allows(Token token) {
  return matcher_.next(state_, settings_.tokens->tokenizer.printed(token)) != Matcher::dead;
}

std::vector<float> Constraint::masked(std::span<const float> logits) {
  constexpr float never = -std::numeric_limits<float>::infinity();
  const std::vector<bool>& allowed = allowed_now();
  std::vector<float> out(logits.size(), never);
  for (size_t token = 0; token < std::min(allowed.size(), out.size()); ++token) {
    if (allowed[token]) out[token] = logits[token];
  }
  const auto set = [&](size_t token, bool is_allowed) {
    if (token < out.size()) out[token] = is_allowed ? logits[token] : never;
  };
  for (const Token token : stop_tokens_) set(token, matcher_.may_end(state_));
  if (settings_.opener) set(*settings_.opener, true);
  if (std::ranges::all_of(out, [](float logit) { return logit == never; }))
    throw Unenforceable("the model has no token for what it needs next");
  return out;
}

void Constraint::advance(Token token) {
  settings_.opener.reset();
  matcher_.allow_steps(max_steps_a_token);
  state_ = matcher_.next(state_, settings_.tokens->tokenizer.printed(token));
  if (matcher_.states() > max_states || allowed_.size() > max_masks) {
    state_ = matcher_.forget_all_but(state_);
    allowed_.clear();
  }
}

}  // namespace sluice
