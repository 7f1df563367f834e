#include "server/openai/conversation.h"

#include <nlohmann/json.hpp>

#include "server/unsupported.h"

namespace sluice::server::openai {
namespace {

void read_content(const Fields& message, Chat& chat) {
  Turn& turn = chat.turns.back();
  if (!message.is_list("content")) {
    turn.content = message.text("content").value_or("");
    return;
  }
  for (const Fields& part : message.objects("content")) {
    const std::string type = part.required_text("type");
    if (type == "file" && turn.role == "user") {
      const Fields file = part.required_object("file");
      chat.attach(chat.read_encoded(file, "file_data", file, "filename"));
    } else if (type == "file" && turn.role == "tool") {
      const Fields file = part.required_object("file");
      append_part(turn.content, chat.text_of_result([&] {
        return chat.read_encoded(file, "file_data", file, "filename");
      }));
    } else if (type == "text" || type == "refusal") {
      append_part(turn.content, part.required_text(type));
    } else {
      refuse_part(part);
    }
  }
}

void read_message(const Fields& given, Chat& chat) {
  Turn& turn = chat.turns.emplace_back(Turn{.role = read_role(given),
                                            .name = given.text("name"),
                                            .call_id = given.text("tool_call_id"),
                                            .reasoning = given.text("reasoning_content")});
  refuse_unless(given, "function_call", "[]", "Send `tool_calls`");
  read_content(given, chat);
  if (const Json* text = given.find("reasoning"); text && text->is_string() && !turn.reasoning)
    turn.reasoning = given.text("reasoning");
  for (const Fields& call : given.objects("tool_calls")) {
    const Fields function = call.required_object("function");
    turn.calls.push_back(
        {call.text("id").value_or(""), function.required_text("name"), read_arguments(function)});
  }
}

}  // namespace

std::string read_role(const Fields& message) {
  std::string role = message.required_text("role");
  if (role == "developer") role = "system";
  if (role != "system" && role != "user" && role != "assistant" && role != "tool")
    message.refuse("role", "must be system, developer, user, assistant or tool");
  return role;
}

std::string read_arguments(const Fields& function) {
  const Json* given = function.find("arguments");
  return given && given->is_object() ? given->dump() : function.text("arguments").value_or("");
}

void read_tool_choice(const Fields& body, const std::optional<Fields>& named, Chat& chat) {
  chat.shape.parallel_calls = body.flag("parallel_tool_calls").value_or(true);
  const Json* choice = body.find("tool_choice");
  if (!choice || *choice == "auto") return;
  if (*choice == "none") return chat.shape.tools.clear();
  if (!named && *choice != "required")
    body.refuse("tool_choice", "must be none, auto, required or a function");
  chat.require_call(named ? std::optional(named->required_text("name")) : std::nullopt);
}

std::shared_ptr<const Json> read_schema(const std::optional<Fields>& format, bool is_nested) {
  const std::string type = format ? format->required_text("type") : "text";
  if (type == "text") return nullptr;
  if (type == "json_object") {
    // llama.cpp's clients put a schema here.
    const Json* schema = format->find("schema");
    return std::make_shared<Json>(schema ? *schema : Json{{"type", "object"}});
  }
  if (type != "json_schema") format->refuse("type", "must be text, json_object or json_schema");
  const Fields described = is_nested ? format->required_object("json_schema") : *format;
  if (!described.find("schema")) described.refuse("schema", "is missing");
  return std::make_shared<Json>(*described.find("schema"));
}

void read_conversation(const Fields& body, Chat& chat) {
  for (const Fields& message : body.objects("messages")) read_message(message, chat);
  if (chat.turns.empty()) body.refuse("messages", "must have at least one message");

  for (const Fields& tool : body.objects("tools")) {
    if (tool.text("type").value_or("function") == "function")
      chat.add_tool(tool.required_object("function"), "parameters", &tool.json());
  }
  const Json* choice = body.find("tool_choice");
  read_tool_choice(body,
                   choice && choice->contains("function")
                       ? body.object("tool_choice")->object("function")
                       : std::nullopt,
                   chat);
  chat.shape.schema = read_schema(body.object("response_format"), true);
}

}  // namespace sluice::server::openai
