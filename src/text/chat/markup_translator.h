#pragma once

#include <string>

#include "text/chat/tools.h"
#include "text/markup.h"

namespace sluice {

// Rewrites a turn of Gemma 4 or gpt-oss, as it is written, with signs.h in place of its own markup.
// How the text is divided changes nothing. A call that cannot be read stays text.
class MarkupTranslator {
 public:
  // `prompt_end` shows where in a turn the model begins. Under a grammar, a mark that is out of
  // place is part of some string, and otherwise a slip.
  MarkupTranslator(const Markup& markup, std::string_view prompt_end, bool has_grammar);

  std::string push(std::string_view text, bool is_last);

 private:
  enum class State : uint8_t { header, thought, text, call };

  // Each returns false when it needs more text.
  bool read_gemma4(bool is_last);
  bool read_gemma4_call(bool is_last);
  bool read_harmony(bool is_last);
  bool read_harmony_header(bool is_last);

  // Passes on what comes before the first of the marks, and returns that mark if it is whole.
  std::string_view pass_until(std::initializer_list<std::string_view> marks, bool is_last);

  void think(std::string_view text);
  void say(std::string_view text);
  void call(const ToolCall& made);
  void end_thought();

  const Markup* markup_;
  bool has_grammar_;
  State state_;
  std::string held_;
  std::string out_;
  std::string blank_;  // at the end of the thought so far
  std::string recipient_;
  size_t searched_ = 0;  // of `held_`, for the end of a call
  bool is_thinking_ = false;
  bool has_said_ = false;
};

}  // namespace sluice
