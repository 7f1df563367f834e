#pragma once

#include <mutex>

#include "api/sized_model.h"
#include "engine/generation.h"
#include "text/chat/reply_shape.h"

namespace sluice {

// Tools for a model that cannot be shown them, or whose calls we cannot read.
class ToolsRefused : public Error {
 public:
  using Error::Error;
};

// Turns text and conversations into requests, and checks them, without loading the weights. Once
// has_chat_template() has returned, threads may share it.
class Prompter {
 public:
  Prompter(ModelFiles& files, const SizedModel& model, bool context_was_given);

  const Tokenizer& tokenizer() const { return tokenizer_; }
  size_t context() const { return model_.sizing().context; }
  size_t vocabulary() const { return model_.graph().vocabulary(); }
  bool has_chat_template() { return chat_template().has_value(); }

  // Fails if the options ask a model to think that cannot.
  void check_thinking(const AnswerOptions& options) const;

  Request token_request(std::vector<Token> prompt, const AnswerOptions& options) const;

  // Sparse prefill keeps all of `question`, a part of the prompt.
  Request text_request(const MarkedText& prompt, const AnswerOptions& options,
                       std::string_view question = {}) const;

  // `variables` are the template's; each message has a role and a string of content. `shape` says
  // what the caller wants, and gains what the template decides.
  Request chat_request(Json variables, ReplyShape& shape, const AnswerOptions& options,
                       std::string_view question = {});

  // The text of that request, however long. `variables` is left as it was rendered.
  MarkedText chat_prompt(Json& variables, ReplyShape& shape, const AnswerOptions& options);

  // Keeps the request's answer within the shape.
  void constrain(Request& request, const ReplyShape& shape);

 private:
  const std::optional<ChatTemplate>& chat_template();
  ToolFormat tool_format() const;
  std::vector<Token> tokens_of(const MarkedText& prompt, bool add_special) const;
  [[noreturn]] void refuse_length(size_t prompt_tokens, bool is_exact) const;

  ModelFiles& files_;
  const SizedModel& model_;
  bool context_was_given_;
  Tokenizer tokenizer_;
  Config generation_config_;
  std::vector<Token> stop_tokens_;
  // Read when first wanted, so that raw text works even with a template that we cannot parse.
  std::optional<std::optional<ChatTemplate>> chat_template_;
  ToolSupport tool_support_;
  std::once_flag sorting_;
  std::shared_ptr<const SortedTokens> sorted_tokens_;
};

}  // namespace sluice
