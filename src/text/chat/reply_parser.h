#pragma once

#include "text/chat/reply_shape.h"

namespace sluice {

// Splits a model's turn, as it is written, into thinking, text and tool calls. How the text is
// divided changes nothing. A call is given when it is whole; one that never is stays text.
class ReplyParser {
 public:
  struct Parts {
    std::string reasoning;
    std::string content;
    std::vector<ToolCall> calls;
  };

  // The shape must outlive it.
  explicit ReplyParser(const ReplyShape& shape);

  Parts push(std::string_view text, bool is_last);

 private:
  enum class State : uint8_t { start, thinking, before_text, text, call, after_call };

  // Each returns false when it needs more text.
  bool read_signs(bool is_last, Parts& parts);
  bool read_start(bool is_last);
  bool read_thinking(bool is_last, Parts& parts);
  bool read_before_text(bool is_last, Parts& parts);
  bool read_text(bool is_last, Parts& parts);
  bool read_tagged_call(bool is_last, Parts& parts);
  bool read_after_call(bool is_last);

  void read_bare_calls(Parts& parts);
  void give(ToolCall call, Parts& parts);
  std::string release(size_t length);

  const ReplyShape* shape_;
  State state_;
  std::string held_;
  size_t searched_ = 0;  // of `held_`, for the end of a call
  bool has_thought_;
  bool has_reasoning_ = false;
  bool has_called_ = false;
};

}  // namespace sluice
