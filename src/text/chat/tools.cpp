#include "text/chat/tools.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "text/grammar/grammar.h"
#include "text/grammar/schema.h"
#include "text/markup.h"

namespace sluice {
namespace {

constexpr auto probe = R"({
  "tools": [{"type": "function", "function": {"name": "probe_tool", "description": "probe_purpose",
    "parameters": {"type": "object", "required": ["key"],
                   "properties": {"key": {"type": "string", "description": "A key."}}}}}],
  "messages": [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "", "tool_calls": [{"id": "call12345", "type": "function",
      "function": {"name": "probe_tool", "arguments": {"key": "value"}}}]},
    {"role": "tool", "tool_call_id": "call12345", "name": "probe_tool", "content": "Done"}]})";

std::string rendered_without_spaces(const ChatTemplate& chat_template, const Json& request) {
  try {
    std::string text = chat_template.render(request).text;
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  } catch (const Error&) {
    return "";
  }
}

// Null if it is not JSON.
std::unique_ptr<Json> json_in(std::string_view text) {
  try {
    return std::make_unique<Json>(parse_json(text, "A call"));
  } catch (const Error&) {
    return nullptr;
  }
}

const Tool* find_tool(const std::vector<Tool>& tools, std::string_view name) {
  const auto tool = std::ranges::find(tools, name, &Tool::name);
  return tool == tools.end() ? nullptr : &*tool;
}

std::optional<ToolCall> read_json_call(std::string_view text) {
  const std::unique_ptr<Json> call = json_in(text);
  if (!call || !call->contains("name") || !call->at("name").is_string()) return std::nullopt;
  const Json arguments = call->value("arguments", call->value("parameters", Json()));
  if (!arguments.is_object()) return std::nullopt;
  return ToolCall{call->at("name"), arguments.dump()};
}

// The tags do not say whether 007 is a string, so the schema must.
Json typed_value(std::string_view text, const Json& parameters, const std::string& key) {
  // Templates write these as Python does, and models follow.
  const std::string_view word = trimmed(text);
  const std::unique_ptr<Json> value = json_in(word == "True"    ? "true"
                                              : word == "False" ? "false"
                                              : word == "None"  ? "null"
                                                                : word);
  if (!value || value->is_string()) return text;
  try {
    const Json& parameter = parameters.at("properties").at(key);
    const schema::Types types = schema::types_of(parameters, parameter);
    const bool fits = types.contains(schema::type_of(*value)) || !types.contains("string");
    return fits ? *value : Json(text);
  } catch (const std::exception&) {
    // The schema does not describe it.
    return *value;
  }
}

std::optional<ToolCall> read_function_tags(std::string_view text, const std::vector<Tool>& tools) {
  const auto open_tag = [&](std::string_view start) -> std::optional<std::string> {
    text = trimmed(text);
    return eat(text, start) ? take_until(text, ">") : std::nullopt;
  };
  const std::optional<std::string> name = open_tag("<function=");
  if (!name) return std::nullopt;
  const Tool* tool = find_tool(tools, *name);
  const Json no_schema;
  Json arguments = Json::object();
  while (const std::optional<std::string> key = open_tag("<parameter=")) {
    eat(text, "\n");
    std::optional<std::string> value = take_until(text, "</parameter>");
    if (!value) return std::nullopt;
    if (value->ends_with('\n')) value->pop_back();
    arguments[*key] = typed_value(*value, tool ? *tool->parameters : no_schema, *key);
  }
  if (text != "</function>") return std::nullopt;
  return ToolCall{*name, arguments.dump()};
}

// Keys are bare, and strings lie between quote tokens with no escapes. What is malformed stays so.
std::string gemma4_as_json(std::string_view text) {
  std::string json;
  std::string open;  // brackets
  while (!(text = trimmed_left(text)).empty()) {
    if (eat(text, Markup::gemma4_quote)) {
      const std::optional<std::string> string = take_until(text, Markup::gemma4_quote);
      if (!string) return "";
      json += Json(*string).dump();
    } else if (const char c = text[0]; std::string_view("{}[],:").find(c) != std::string::npos) {
      if (c == '{' || c == '[') open += c;
      if ((c == '}' || c == ']') && !open.empty()) open.pop_back();
      json += c;
      text.remove_prefix(1);
    } else {
      const bool is_key = open.ends_with('{') && (json.ends_with('{') || json.ends_with(','));
      const std::string_view word =
          trimmed(text.substr(0, text.find_first_of(is_key ? ":" : ",}]")));
      text.remove_prefix(word.size());
      // The template writes null as Python does.
      json += is_key && c != '"' ? Json(word).dump() : word == "None" ? "null" : std::string(word);
    }
  }
  return json;
}

}  // namespace

std::optional<ToolCall> call_with(std::string name, std::string_view arguments) {
  const std::unique_ptr<Json> value = json_in(arguments);
  if (!value || !value->is_object()) return std::nullopt;
  return ToolCall{std::move(name), value->dump()};
}

std::optional<ToolCall> read_gemma4_call_text(std::string_view text) {
  text = trimmed_left(text);
  const size_t brace = text.find('{');
  if (brace == std::string_view::npos) return std::nullopt;
  std::string_view name = text.substr(0, brace);
  if (!eat(name, "call:") || name.empty()) return std::nullopt;
  return call_with(std::string(name), gemma4_as_json(text.substr(brace)));
}

ToolSupport tool_support(const ChatTemplate& chat_template) {
  Json request = Json::parse(probe);
  const std::string with_call = rendered_without_spaces(chat_template, request);
  request["messages"] = Json::array({request["messages"][0]});
  ToolSupport support{rendered_without_spaces(chat_template, request).find("probe_purpose") !=
                      std::string::npos};
  constexpr std::pair<ToolFormat, std::string_view> signs[] = {
      {ToolFormat::tagged_json, R"(<tool_call>{"name":"probe_tool","arguments":{"key":"value"}})"},
      {ToolFormat::function_tags,
       "<tool_call><function=probe_tool><parameter=key>value</parameter>"},
      {ToolFormat::bare_json, R"({"name":"probe_tool","parameters":{"key":"value"}})"}};
  for (const auto& [format, sign] : signs) {
    if (with_call.find(sign) != std::string::npos) support.format = format;
  }
  return support;
}

std::optional<ToolCall> read_call(std::string_view text, ToolFormat format,
                                  const std::vector<Tool>& tools) {
  if (format == ToolFormat::function_tags) return read_function_tags(text, tools);
  std::optional<ToolCall> call = read_json_call(text);
  if (call && format == ToolFormat::bare_json && !find_tool(tools, call->name)) call.reset();
  return call;
}

}  // namespace sluice
