#include "text/chat/conversation.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/strings.h"
#include "text/jinja/builtins.h"
#include "text/spelling.h"

namespace sluice {
namespace {

Json with_single_calls(const Json& messages) {
  Json changed = Json::array();
  for (const Json& message : messages) {
    if (!message.contains("tool_calls")) changed.push_back(message);
    for (const Json& call : message.value("tool_calls", Json::array())) {
      const bool is_first = call == message["tool_calls"][0];
      changed.push_back({{"role", "assistant"},
                         {"content", is_first ? message["content"] : Json("")},
                         {"tool_calls", Json::array({call})}});
    }
  }
  return changed;
}

Json with_one_system_message(const Json& messages) {
  Json changed = Json::array();
  std::string joined;
  for (const Json& message : messages) {
    if (message["role"] != "system") {
      changed.push_back(message);
    } else {
      joined += (joined.empty() ? "" : "\n\n") + message["content"].get<std::string>();
    }
  }
  if (!joined.empty())
    changed.insert(changed.begin(), Json{{"role", "system"}, {"content", joined}});
  return changed;
}

Json with_alternating_turns(const Json& messages) {
  Json changed = Json::array();
  for (const Json& message : messages) {
    if (changed.empty() || changed.back()["role"] != message["role"] || message["role"] == "tool" ||
        changed.back().contains("tool_calls") || message.contains("tool_calls")) {
      changed.push_back(message);
    } else {
      changed.back()["content"].get_ref<std::string&>() +=
          "\n\n" + message["content"].get<std::string>();
    }
  }
  return changed;
}

Json with_no_system_message(const Json& messages) {
  Json changed = messages;
  if (!changed.empty() && changed[0]["role"] == "system") changed[0]["role"] = "user";
  return with_alternating_turns(changed);
}

// Their templates know nothing of <think> tags, and refuse or misplace text beside a call.
void move_into_reasoning(Json& message) {
  const std::string given = message.at("content");
  std::string_view text = given;
  std::string reasoning = message.value("reasoning_content", "");
  const auto add = [&](std::string_view more) {
    if (!more.empty()) reasoning += (reasoning.empty() ? "" : "\n\n") + std::string(more);
  };
  if (eat(text, tag_markup.think_open)) {
    const std::optional<std::string> thought = take_until(text, tag_markup.think_close);
    add(trimmed(thought ? std::string_view(*thought) : std::exchange(text, {})));
    text = trimmed_left(text);
  }
  if (message.contains("tool_calls")) add(trimmed(std::exchange(text, {})));
  message["content"] = text;
  if (!reasoning.empty()) message["reasoning_content"] = reasoning;
}

// gpt-oss's template shows a message's first call alone, and gives a result to the last call shown.
Json with_each_result_after_its_call(const Json& messages) {
  Json changed = Json::array();
  for (auto message = messages.begin(); message != messages.end();) {
    const auto end = std::find_if(message + 1, messages.end(),
                                  [](const Json& next) { return next["role"] != "tool"; });
    std::vector<Json> results(message + 1, end);
    Json single = *message;
    if (!message->contains("tool_calls")) changed.push_back(single);
    for (const Json& call : message->value("tool_calls", Json::array())) {
      single["tool_calls"] = Json::array({call});
      changed.push_back(single);
      single.erase("reasoning_content");
      const auto result = std::ranges::find_if(results, [&](const Json& one) {
        return !one.contains("tool_call_id") || one["tool_call_id"] == call.value("id", Json());
      });
      if (result == results.end()) continue;
      changed.push_back(std::move(*result));
      results.erase(result);
    }
    for (Json& result : results) changed.push_back(std::move(result));
    message = end;
  }
  return changed;
}

// The template joins these to strings as they are.
void adapt_tool_to_harmony(Json& function) {
  if (function["description"].is_null()) function["description"] = "";
  const Json::json_pointer properties("/parameters/properties");
  if (!function.contains(properties) || !function[properties].is_object()) return;
  for (Json& property : function[properties]) {
    if (property.contains("default") && !property["default"].is_string() &&
        (property.contains("enum") || property.contains("oneOf")))
      property["default"] = property["default"].dump();
  }
}

void adapt_to_harmony(Json& variables) {
  bool has_begun = false;
  for (Json& message : variables["messages"]) {
    // The template would skip it, and moving it to the front would spoil a cached prefix.
    if (has_begun && message["role"] == "system") message["role"] = "user";
    has_begun |= message["role"] != "system";
    // The template refuses an answer that quotes a header.
    for (const char* key : {"content", "reasoning_content"}) {
      if (message["role"] == "assistant" && message.contains(key))
        message[key] = replace_all(message[key].get<std::string>(), "<|channel|>", "<|channel|> ");
    }
  }
  variables["messages"] =
      with_each_result_after_its_call(with_one_system_message(variables["messages"]));
  if (variables.contains("tools")) {
    for (Json& tool : variables["tools"]) adapt_tool_to_harmony(tool.at("function"));
  }
  const Json effort = variables.value("reasoning_effort", Json());
  if (effort == "none" || effort == "minimal" ||
      variables.value("enable_thinking", Json()) == false)
    variables["reasoning_effort"] = "low";
  if (effort == "xhigh" || effort == "max") variables["reasoning_effort"] = "high";
}

}  // namespace

void adapt_conversation(const Markup& markup, Json& variables) {
  if (markup.kind == Markup::Kind::tags) return;
  for (Json& message : variables.at("messages")) {
    if (message.at("role") == "assistant") move_into_reasoning(message);
  }
  if (markup.kind == Markup::Kind::harmony) adapt_to_harmony(variables);
}

std::vector<Token> turn_endings(const ChatTemplate& chat_template, const Tokenizer& tokenizer) {
  constexpr std::string_view answer = "probe_answer";
  Json request = {
      {"messages",
       {{{"role", "user"}, {"content", "Hi"}}, {{"role", "assistant"}, {"content", answer}}}},
      {"add_generation_prompt", false}};
  std::vector<Token> endings;
  // Some templates close a turn only by opening the next.
  for (int turns = 2; turns <= 3 && endings.empty(); ++turns) {
    const std::string text = chat_template.render(request).text;
    request["messages"].push_back(Json(request["messages"][0]));
    std::string_view rest = text;
    if (!take_until(rest, answer)) continue;
    const std::vector<Token> after =
        tokenizer.encode(MarkedText{std::string(trimmed_left(rest))}, false);
    // gpt-oss ends each part of a turn with the same token.
    if (!after.empty() && tokenizer.is_added(after[0]) &&
        std::ranges::count(tokenizer.markup().tokens, tokenizer.piece(after[0])) == 0)
      endings.push_back(after[0]);
  }
  return endings;
}

MarkedText render_conversation(const ChatTemplate& chat_template, Json& variables) {
  using Change = Json (*)(const Json&);
  // Calls are first parted alone, since moving a system message would spoil a cached prefix.
  const std::vector<Change> attempts[] = {
      {},
      {with_single_calls},
      {with_one_system_message},
      {with_one_system_message, with_single_calls},
      {with_one_system_message, with_single_calls, with_alternating_turns},
      {with_one_system_message, with_single_calls, with_alternating_turns, with_no_system_message}};
  Json given;
  for (size_t i = 0;; ++i) {
    Json& messages = variables["messages"];
    // A long conversation is copied only if it must be changed.
    if (i == 1) given = messages;
    if (i > 1) messages = given;
    for (const Change change : attempts[i]) messages = change(messages);
    try {
      return chat_template.render(variables);
    } catch (const jinja::Refusal&) {
      if (i + 1 == std::size(attempts)) throw;
    }
  }
}

}  // namespace sluice
