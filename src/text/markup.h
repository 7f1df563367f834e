#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sluice {

// How a model marks the parts of its turn. Its vocabulary tells which way it has.
struct Markup {
  enum class Kind : uint8_t { gemma4, harmony, tags };

  Kind kind;
  // Control tokens that print. A model that thinks has the first two.
  std::array<std::string_view, 5> tokens;
  std::array<std::string_view, 2> turn_endings;  // which its files may not all list
  std::string_view think_open;
  std::string_view think_close;
  std::string_view interruption;   // ends a thought that is over its budget
  std::string_view answer_header;  // at the start of a message, rules out thinking and calls

  // Harmony has neither.
  std::string_view call_open() const { return tokens[2]; }
  std::string_view call_close() const { return tokens[3]; }

  static constexpr std::string_view gemma4_quote = R"(<|"|>)";
};

// The last is that of any other vocabulary.
inline constexpr Markup markups[] = {
    {.kind = Markup::Kind::gemma4,
     .tokens = {"<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", Markup::gemma4_quote},
     .turn_endings = {"<turn|>", "<|tool_response>"},
     .think_open = "<|channel>thought",
     .think_close = "<channel|>",
     .interruption = "\n<channel|>"},
    {.kind = Markup::Kind::harmony,
     .tokens = {"<|channel|>", "<|message|>", "<|start|>", "<|end|>", "<|constrain|>"},
     .turn_endings = {"<|return|>", "<|call|>"},
     .think_open = "<|channel|>analysis<|message|>",
     .think_close = "<|end|>",
     .interruption = "<|end|><|start|>assistant",
     .answer_header = "<|channel|>final<|message|>"},
    {.kind = Markup::Kind::tags,
     .tokens = {"<think>", "</think>", "<tool_call>", "</tool_call>"},
     .think_open = "<think>",
     .think_close = "</think>",
     .interruption = "\n</think>\n\n"}};

inline constexpr const Markup& tag_markup = markups[2];

// In any vocabulary that has one of these, it ends a turn or a text.
inline constexpr std::string_view usual_endings[] = {
    "<|im_end|>",      "<|endoftext|>", "<|eot_id|>", "<|eom_id|>",
    "<|end_of_text|>", "<end_of_turn>", "<eos>",      "<｜end▁of▁sentence｜>"};

}  // namespace sluice
