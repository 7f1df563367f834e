#pragma once

#include <span>

#include "text/chat_template.h"
#include "text/tokenizer.h"

namespace sluice {

// Which tokens of a prompt sparse prefill may drop: none that instructs the model.
class Droppable {
 public:
  // At first, all. The arguments must outlive it.
  Droppable(const Tokenizer& tokenizer, std::string_view text, std::span<const Token> tokens);

  // Leaves only the contents of messages other than system messages, and keeps what may be the
  // question in the last message and in the user's last.
  void keep_instructions(const ChatTemplate& chat_template, const Json& variables);

  // All of it if it is short, and otherwise both ends, where clients put the question.
  void keep_question_in(ByteRange message);

  // Keeps the first copy of this text and the last.
  void keep_text(std::string_view text);

  const std::vector<bool>& tokens() const { return droppable_; }

 private:
  std::pair<size_t, size_t> tokens_touching(ByteRange bytes) const;
  void keep(ByteRange bytes);

  std::string_view text_;
  std::vector<size_t> starts_;  // of each token's bytes, and then their end
  std::vector<bool> droppable_;
};

}  // namespace sluice
