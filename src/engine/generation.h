#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "engine/cache_scope.h"
#include "engine/loop_detector.h"
#include "engine/prefill.h"
#include "engine/sampler.h"
#include "engine/thinking.h"
#include "runtime/batch.h"
#include "text/chat/answer_stops.h"
#include "text/chat/markup_translator.h"
#include "text/detokenizer.h"
#include "text/grammar/constraint.h"

namespace sluice {

// A prompt with no room for an answer.
class PromptTooLong : public Error {
 public:
  using Error::Error;
};

struct Request {
  std::vector<Token> prompt;
  size_t max_tokens = 0;  // the prompt and these must fit in the executor's pages
  Sampling sampling;
  std::vector<Token> stop_tokens;
  std::vector<std::string> stop_strings;
  std::optional<size_t> thinking_budget;
  bool is_turn = false;     // of a chat, whose text goes through a MarkupTranslator if it needs one
  bool starts_text = true;  // false if the answer continues the prompt's text
  bool wants_logprobs = true;  // without them, which saves a pass over the logits, they are 0
  size_t top_logprobs = 0;
  std::optional<Constraint::Settings> constraint;
  Prefill prefill;

  size_t resumed = 0;           // the prompt's last tokens, which began this answer
  std::vector<GivenRow> given;  // in rising order; the prompt must then be dense
  Glimpse glimpse = Glimpse::none;
  bool wants_entropy = false;
  size_t min_tokens = 0;  // before which neither a stop token nor a stop string ends the answer
  // A sequence's last token never follows the rest of it. A lone token is never chosen.
  std::vector<std::vector<Token>> banned;
  std::vector<Token> banned_first;  // as the answer's first token
  bool ends_loops = false;
  bool has_tools = false;
  bool has_bare_calls = false;
  CacheScope cache;
};

enum class Finish : uint8_t { stop, length, loop };

// Log-probabilities are taken before any sampling setting.
struct ScoredToken {
  Token token;
  double logprob;

  bool operator==(const ScoredToken&) const = default;
};

struct Output {
  ScoredToken chosen;
  std::vector<ScoredToken> top;
  std::string text;  // whole characters that can no longer be part of a stop string
  bool ends_turn = false;
  std::optional<Finish> finish;
  double entropy = 0;       // in nats, before any sampling setting
  std::string stop_string;  // the one that ended the answer, if any did
};

// Turns one request's logits into tokens and text. The tokenizer must outlive it.
class Generation {
 public:
  Generation(const Tokenizer& tokenizer, Request request);

  size_t resumed() const { return request_.resumed; }
  const Sampling& sampling() const { return request_.sampling; }
  const std::vector<Token>& history() const { return history_; }
  size_t generated() const { return generated_; }
  size_t tokens_left() const { return request_.resumed + request_.max_tokens - generated_; }

  Output choose(std::span<const float> logits);

  // The text that was being held back. Nothing may be chosen afterwards.
  std::string flush();

 private:
  Token pick(std::span<const float> logits);
  std::vector<Token> banned_now() const;
  std::string advance(Token token);
  std::string translated(const std::string& text, bool is_last);

  Request request_;
  std::vector<Token> history_;
  size_t generated_ = 0;
  Detokenizer detokenizer_;
  std::optional<MarkupTranslator> translator_;
  AnswerStops stops_;
  LoopDetector loops_;
  std::optional<ThinkingBudget> thinking_;
  std::optional<Constraint> constraint_;
};

}  // namespace sluice
