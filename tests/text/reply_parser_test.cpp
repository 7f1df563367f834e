#include "text/chat/reply_parser.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

namespace sluice {
namespace {

ReplyShape with_tool(ToolFormat format) {
  const auto parameters = std::make_shared<Json>(
      Json::parse(R"({"properties": {"s": {"type": "string"}, "b": {"type": "boolean"}}})"));
  return {.tools = {{"f", parameters}}, .format = format};
}

// As "reasoning|content|name arguments...".
std::string parsed(const ReplyShape& shape, const std::vector<std::string>& pieces) {
  ReplyParser parser(shape);
  std::string reasoning, content, calls;
  for (const std::string& piece : pieces) {
    const ReplyParser::Parts parts = parser.push(piece, &piece == &pieces.back());
    reasoning += parts.reasoning;
    content += parts.content;
    for (const ToolCall& call : parts.calls) calls += call.name + call.arguments;
  }
  return reasoning + "|" + content + "|" + calls;
}

TEST(ReplyParser, FindsThinkingOnlyAtTheStart) {
  EXPECT_EQ(parsed({}, {"<think>\na\n</think>\n\n  b "}), "a|  b |");
  EXPECT_EQ(parsed({}, {"a <think>b</think>"}), "|a <think>b</think>|");
  EXPECT_EQ(parsed({.thinking = ReplyShape::Thinking::opened}, {"a</think>b"}), "a|b|");
  EXPECT_EQ(parsed({}, {"<think>cut of"}), "cut of||");
}

TEST(ReplyParser, ReadsAnArgumentThatHoldsTheClosingTag) {
  EXPECT_EQ(parsed(with_tool(ToolFormat::tagged_json),
                   {R"(<tool_call>{"name": "f", "arguments": {"s": "</tool_call>"}}</tool_call>)"}),
            R"(||f{"s":"</tool_call>"})");
}

TEST(ReplyParser, TypesTaggedValuesByTheirSchema) {
  EXPECT_EQ(parsed(with_tool(ToolFormat::function_tags),
                   {"<function=f>\n<parameter=s>\n12\n\n</parameter><parameter=b>True</parameter></"
                    "function>"}),
            R"(||f{"s":"12\n","b":true})");
}

TEST(ReplyParser, LeavesAsTextWhatIsNoCall) {
  for (const std::string text : {R"({"name": "other", "parameters": {}})", R"({"name": "f")"})
    EXPECT_EQ(parsed(with_tool(ToolFormat::bare_json), {text}), "|" + text + "|");
  EXPECT_EQ(parsed(with_tool(ToolFormat::tagged_json), {"a <tool_call>{"}), "|a <tool_call>{|");
}

TEST(ReplyParser, GivesTheSameHoweverTheTextIsCut) {
  const auto word =
      rc::gen::element<std::string>("<think>", "</think>", "<tool_call>", "</tool_call>", "\n", " ",
                                    "a", "<", ";", R"({"name": "f", "arguments": {}})",
                                    R"(<tool_call>{"name": "f", "arguments": {}}</tool_call>)",
                                    "<function=f><parameter=s>x</parameter></function>");
  for (const ToolFormat format :
       {ToolFormat::tagged_json, ToolFormat::function_tags, ToolFormat::bare_json}) {
    EXPECT_TRUE(rc::check([&] {
      std::string text;
      for (const std::string& one :
           *rc::gen::scale(0.15, rc::gen::container<std::vector<std::string>>(word)))
        text += one;
      std::vector<std::string> bytes;
      for (const char byte : text) bytes.emplace_back(1, byte);
      bytes.emplace_back();
      RC_ASSERT(parsed(with_tool(format), bytes) == parsed(with_tool(format), {text}));
    }));
  }
}

}  // namespace
}  // namespace sluice
