#pragma once

#include <memory>
#include <span>

#include "text/grammar/matcher.h"
#include "text/tokenizer.h"

namespace sluice {

// The tokens that print something, sorted by their bytes, so that a walk through them takes each
// shared beginning once.
struct SortedTokens {
  struct Entry {
    std::string_view bytes;
    Token token;
    uint32_t shared;  // bytes in common with the entry before
  };

  // The tokenizer must outlive this.
  explicit SortedTokens(const Tokenizer& from);

  const Tokenizer& tokenizer;
  std::vector<Entry> entries;
};

// Keeps one answer within a grammar, token by token.
class Constraint {
 public:
  struct Settings {
    std::shared_ptr<const SortedTokens> tokens;
    std::shared_ptr<const Grammar> grammar;
    Rule root;
    std::optional<Token> opener;  // a control token that may come first
  };

  // Of its states and its masks, when it has as many as it keeps.
  static constexpr uint64_t usual_bytes = uint64_t{3} << 20;

  // `stop_tokens` are allowed only where the grammar may end.
  Constraint(Settings settings, std::vector<Token> stop_tokens);

  bool allows(Token token);

  // The logits, with minus infinity for what may not come next. Fails if nothing may.
  std::vector<float> masked(std::span<const float> logits);

  void advance(Token token);
  bool is_complete() const { return matcher_.must_end(state_); }

 private:
  const std::vector<bool>& allowed_now();

  Settings settings_;
  std::vector<Token> stop_tokens_;
  Matcher matcher_;
  Matcher::State state_;
  std::map<Matcher::State, std::vector<bool>> allowed_;
};

}  // namespace sluice
