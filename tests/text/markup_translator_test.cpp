#include "text/chat/markup_translator.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "text/chat/conversation.h"
#include "text/chat/reply_parser.h"
#include "text/chat/signs.h"

namespace sluice {
namespace {

const Markup& gemma4 = markups[0];
const Markup& harmony = markups[1];

std::string translated(const Markup& markup, const std::vector<std::string>& pieces,
                       std::string_view prompt_end = "<|start|>assistant") {
  MarkupTranslator translator(markup, prompt_end, false);
  std::string text;
  for (const std::string& piece : pieces) text += translator.push(piece, &piece == &pieces.back());
  return signs::as_tags(text);
}

std::string call_of(const std::string& arguments) {
  return R"(<tool_call>{"name":"f","arguments":)" + arguments + "}</tool_call>";
}

TEST(Gemma4Markup, AThoughtGetsTagsUnlessItIsEmpty) {
  EXPECT_EQ(translated(gemma4, {"<|channel>thought\nhm\n<channel|>Yes."}),
            "<think>\nhm\n</think>\n\nYes.");
  EXPECT_EQ(translated(gemma4, {"<|channel>thought\n<channel|>Yes."}), "Yes.");
  EXPECT_EQ(translated(gemma4, {"hm<channel|>Yes."}, "<|channel>thought\n"),
            "<think>\nhm\n</think>\n\nYes.");
  EXPECT_EQ(translated(gemma4, {"<|channel>thought\ncut of"}), "<think>\ncut of");
}

TEST(Gemma4Markup, SlipsDoNotShow) {
  EXPECT_EQ(translated(gemma4, {"  4<channel|>"}), "  4");
  EXPECT_EQ(translated(gemma4, {"<|channel><|channel>thought\nhm<channel|>a"}),
            "<think>\nhm\n</think>\n\na");
  EXPECT_EQ(translated(gemma4, {"a<|channel>thought\nhm<|tool_call>call:f{}<tool_call|>"}),
            "a<think>\nhm\n</think>\n\n" + call_of("{}"));
  EXPECT_EQ(MarkupTranslator(gemma4, "", true).push(R"(["<channel|>"])", true),
            R"(["<channel|>"])");
}

TEST(Markups, TextThatSpellsATagOrASignStaysText) {
  const std::string quoted = call_of("{}") + "</think>";
  const ReplyShape shape{.markup = &gemma4, .tools = {{"f"}}};
  const std::string turn = quoted + "\uFDD0<|channel>thought " + quoted +
                           "<channel|><|tool_call>call:f{a:1}<tool_call|>";
  const auto [reasoning, content, calls] =
      ReplyParser(shape).push(MarkupTranslator(gemma4, "", false).push(turn, true), true);
  EXPECT_EQ(content, quoted + "\uFFFD");
  EXPECT_EQ(reasoning, quoted);
  ASSERT_EQ(calls.size(), 1);
  EXPECT_EQ(calls[0].arguments, R"({"a":1})");
}

TEST(Gemma4Markup, ArgumentsBecomeJson) {
  EXPECT_EQ(
      translated(
          gemma4,
          {R"(a<|tool_call>call:f{s:<|"|>x,"\n}<tool_call|><|"|>, o:{k-1:[1.5,true,None,{}],<|"|>a:b<|"|>:-2}}<tool_call|><|tool_call>call:f{}<tool_call|>)"}),
      "a" + call_of(R"({"s":"x,\"\\n}<tool_call|>","o":{"k-1":[1.5,true,null,{}],"a:b":-2}})") +
          call_of("{}"));
}

TEST(Gemma4Markup, WhatIsNoCallStaysAsItWas) {
  for (const std::string text :
       {R"(<|tool_call>call:f{s:<|"|>cut)", "<|tool_call>call:f{s:word}<tool_call|>",
        "<|tool_call>f{}<tool_call|>", "<|tool_call>call:f{]}<tool_call|>"})
    EXPECT_EQ(translated(gemma4, {text}), text);
}

TEST(Harmony, ChannelsBecomeThinkingTextAndCalls) {
  const std::string thought = "<|channel|>analysis<|message|>hm<|end|><|start|>assistant";
  const std::string tagged = "<think>\nhm\n</think>\n\n";
  EXPECT_EQ(translated(harmony, {thought, "<|channel|>final<|message|>Use <|end|> here."}),
            tagged + "Use <|end|> here.");
  EXPECT_EQ(translated(harmony, {thought, thought, "<|channel|>final<|message|>a<|end|>"}),
            "<think>\nhm\n\nhm\n</think>\n\na");
  EXPECT_EQ(
      translated(harmony, {"<|channel|>commentary to=assistant", thought,
                           "<|channel|>commentary to=assistant<|channel|>final<|message|>{}"}),
      tagged + "{}");
  for (const char* header :
       {"<|channel|>commentary to=functions.f <|constrain|>json",
        " to=functions.f<|channel|>commentary json", "<|channel|>analysis to=functions.f code",
        "<|channel|>commentary to=functions.f"})
    EXPECT_EQ(translated(harmony, {thought, header, R"(<|message|>{"a": 1})"}),
              tagged + call_of(R"({"a":1})"));
  EXPECT_EQ(translated(harmony, {"<|channel|>commentary<|message|>Wait.<|end|><|start|>assistant "
                                 "to=functions.f<|message|>{}"}),
            "Wait." + call_of("{}"));
}

TEST(Harmony, NothingButAHeaderIsLost) {
  EXPECT_EQ(translated(harmony, {"Hello"}), "Hello");
  EXPECT_EQ(translated(harmony, {"to"}), "to");
  EXPECT_EQ(translated(harmony, {"<|chan"}, "<|channel|>final<|message|>"), "<|chan");
  EXPECT_EQ(translated(harmony, {"<|channel|>anal"}), "");
  EXPECT_EQ(translated(harmony, {R"( to=functions.f<|message|>{"a)"}), R"(to=f {"a)");
  const std::string endless = "<|channel|>" + std::string(2000, 'a');
  EXPECT_EQ(translated(harmony, {endless}), endless);
}

TEST(Markups, GiveTheSameHoweverTheTextIsCut) {
  const std::vector<std::string> words[] = {
      {"<|channel>thought", "<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", "call:f{}",
       "\n", "a", "<"},
      {"<|channel|>analysis<|message|>", "<|channel|>final<|message|>",
       " to=functions.f<|message|>", "<|end|><|start|>assistant", "<|end|>", "{}", "\n", "a", "<"}};
  for (size_t i = 0; i < std::size(words); ++i) {
    EXPECT_TRUE(rc::check([&] {
      std::string text;
      for (size_t count = *rc::gen::inRange(0, 14); count > 0; --count)
        text += *rc::gen::resize(100, rc::gen::elementOf(words[i]));
      std::vector<std::string> bytes;
      for (const char byte : text) bytes.emplace_back(1, byte);
      bytes.emplace_back();
      RC_ASSERT(translated(markups[i], bytes) == translated(markups[i], {text}));
    }));
  }
}

TEST(Harmony, ItsTemplateIsShownEveryMessageAndEveryCall) {
  Json variables =
      Json::parse(R"({"reasoning_effort": "max", "tools": [{"function": {}}], "messages": [
      {"role": "system", "content": "A"}, {"role": "system", "content": "B"},
      {"role": "assistant", "content": "<think>hm</think> Wait.", "tool_calls": [{"id": 1}, {"id": 2}]},
      {"role": "tool", "tool_call_id": 2}, {"role": "tool", "tool_call_id": 1},
      {"role": "assistant", "content": "<think>\nso\n</think>\n\nYes."},
      {"role": "system", "content": "C"}]})");
  adapt_conversation(harmony, variables);
  EXPECT_EQ(nlohmann::json(variables), nlohmann::json::parse(R"({"reasoning_effort": "high",
      "tools": [{"function": {"description": ""}}], "messages": [
      {"role": "system", "content": "A\n\nB"},
      {"role": "assistant", "content": "", "reasoning_content": "hm\n\nWait.", "tool_calls": [{"id": 1}]},
      {"role": "tool", "tool_call_id": 1},
      {"role": "assistant", "content": "", "tool_calls": [{"id": 2}]},
      {"role": "tool", "tool_call_id": 2},
      {"role": "assistant", "content": "Yes.", "reasoning_content": "so"},
      {"role": "user", "content": "C"}]})"));
}

}  // namespace
}  // namespace sluice
