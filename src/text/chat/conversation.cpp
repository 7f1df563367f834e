#include "text/chat/conversation.h"

#include <nlohmann/json.hpp>

#include "text/jinja/builtins.h"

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

}  // namespace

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
  const Json given = variables["messages"];
  for (size_t i = 0;; ++i) {
    Json& messages = variables["messages"] = given;
    for (const Change change : attempts[i]) messages = change(messages);
    try {
      return chat_template.render(variables);
    } catch (const jinja::Refusal&) {
      if (i + 1 == std::size(attempts)) throw;
    }
  }
}

}  // namespace sluice
