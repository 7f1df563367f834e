#pragma once

#include "api/sized_model.h"
#include "engine/engine.h"
#include "sluice/error.h"

namespace sluice {

// A prompt with no room for an answer.
class PromptTooLong : public Error {
 public:
  using Error::Error;
};

// Turns text and conversations into requests, and runs each to its end.
class Generator {
 public:
  Generator(const std::string& name, const ModelOptions& options);

  size_t context() const { return model_.sizing().context; }
  size_t layers() const { return model_.graph().layers.size(); }
  bool has_chat_template() { return chat_template().has_value(); }

  // These check a request without loading the weights.
  Request text_request(const MarkedText& prompt, const AnswerOptions& options) const;
  Request chat_request(const std::vector<Message>& messages, const AnswerOptions& options);

  void load();
  Answer answer(Request request, const AnswerOptions& options);

 private:
  const std::optional<ChatTemplate>& chat_template();
  Request request_for(std::vector<Token> prompt, const AnswerOptions& options) const;
  void check_length(size_t prompt_tokens) const;

  ModelFiles files_;
  SizedModel model_;
  bool context_was_given_;
  Tokenizer tokenizer_;
  Config generation_config_;
  std::vector<Token> stop_tokens_;
  // Read when first wanted, so that raw text works even with a template that we cannot parse.
  std::optional<std::optional<ChatTemplate>> chat_template_;
  std::optional<Engine> engine_;
};

}  // namespace sluice
