#pragma once

#include <string>

#include "text/chat/tools.h"
#include "text/markup.h"

namespace sluice {

// Rewrites a turn of Gemma 4 or gpt-oss, as it is written, with <think> tags and tagged JSON calls,
// so that all that reads a turn knows one markup. How the text is divided changes nothing. A call
// that cannot be read stays as it was written.
class MarkupTranslator {
 public:
  // `prompt_end` shows where in a turn the model begins.
  MarkupTranslator(const Markup& markup, std::string_view prompt_end);

  std::string push(std::string_view text, bool is_last);

 private:
  enum class State : uint8_t { header, thought, text, call };

  // Each returns false when it needs more text.
  bool read_gemma4(bool is_last);
  bool read_gemma4_call(bool is_last);
  bool read_harmony(bool is_last);
  bool read_harmony_header(bool is_last);

  // Passes on what comes before the mark, and returns whether that has come.
  bool pass_until(std::string_view end, bool is_last);

  void think(std::string_view text);
  void say(std::string_view text);
  void call(const ToolCall& made);
  void end_thought();

  const Markup* markup_;
  State state_;
  std::string held_;
  std::string out_;
  std::string recipient_;
  size_t searched_ = 0;  // of `held_`, for the end of a call
  bool is_thinking_ = false;
  bool ends_line_ = false;  // the thought so far
  bool has_said_ = false;
};

}  // namespace sluice
