#pragma once

#include "api/prompter.h"
#include "retrieval/method.h"

namespace sluice {

// A conversation, or a text to continue, with its documents kept apart from its messages.
class Dialogue final : public Inquiry {
 public:
  // `variables` and `wanted` are as for Prompter::chat_request().
  Dialogue(Prompter& prompter, Json variables, ReplyShape wanted, AnswerOptions options);
  Dialogue(Prompter& prompter, const std::vector<Message>& messages, const AnswerOptions& options);

  // With no chat template.
  Dialogue(Prompter& prompter, const std::string& text, const AnswerOptions& options);

  // By default it belongs to the user's first message.
  void attach(Document document, std::optional<size_t> message = std::nullopt);

  // With each document before the text of its message.
  Request whole();
  // Of that prompt, whether or not it fits in the context.
  size_t count_tokens();

  // Makes a document of each long message of the user's, and leaves its question in its place.
  // Returns whether the last was one.
  bool set_aside_long_messages();

  // Documents, or a long message.
  bool has_text() const;

  const Tokenizer& tokenizer() const override { return prompter_.tokenizer(); }
  size_t context() const override { return prompter_.context(); }
  Request request_with(const std::string& material) override;
  Request aside(const std::string& message, size_t max_tokens) override;

  ReplyShape shape;                      // as the template has settled it for the last request
  std::function<void(Request&)> adjust;  // each of the user's requests

 private:
  void find_questions();
  bool is_long(size_t message) const;
  using Contents = std::map<size_t, MarkedText>;  // by message
  Contents whole_contents() const;
  Json variables_with(Contents contents) const;
  Request request_of(Contents contents, bool has_material);

  Prompter& prompter_;
  std::shared_ptr<Json> variables_;
  AnswerOptions options_;
  bool is_raw_ = false;
  std::vector<size_t> asked_;   // the user's messages
  std::vector<size_t> owners_;  // the message of each document
};

}  // namespace sluice
