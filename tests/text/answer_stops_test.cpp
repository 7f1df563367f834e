#include "text/chat/answer_stops.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace sluice {
namespace {

constexpr AnswerStops::Form tags = {.may_think = true, .may_call = true};

std::string passed(const std::vector<std::string>& pieces, AnswerStops::Form form = tags) {
  AnswerStops stops({"\n\n", "<t"}, form);
  std::string text;
  for (const std::string& piece : pieces) text += stops.push(piece, false);
  return text + stops.push("", true);
}

TEST(AnswerStops, StopOnlyTheAnswer) {
  EXPECT_EQ(passed({"<think>a\n\nb</think>\n\nc\n\nd"}), "<think>a\n\nb</think>\n\nc");
  EXPECT_EQ(passed({"a\n\n</think>c\n\nd"}, {.is_thinking = true}), "a\n\n</think>c");
  EXPECT_EQ(passed({"a<tool_call>\n\n</tool_call>\n\nb\n\nc"}),
            "a<tool_call>\n\n</tool_call>\n\nb");
  EXPECT_EQ(passed({"a <think>b"}), "a ");
  EXPECT_EQ(passed({"<think>a"}, {}), "");
}

TEST(AnswerStops, GiveTheSameTextForAnySplit) {
  EXPECT_TRUE(rc::check([] {
    const auto parts = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
        "<think>", "</think>", "<tool_call>", "</tool_call>", "\n", "a", "<", " "));
    std::string whole;
    for (const std::string& part : parts) whole += part;
    std::vector<std::string> bytes;
    for (const char byte : whole) bytes.emplace_back(1, byte);
    RC_ASSERT(passed(parts) == passed({whole}));
    RC_ASSERT(passed(bytes) == passed({whole}));
  }));
}

}  // namespace
}  // namespace sluice
