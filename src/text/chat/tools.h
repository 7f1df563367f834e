#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "text/chat_template.h"

namespace sluice {

// How a model writes a call.
enum class ToolFormat : uint8_t {
  tagged_json,    // <tool_call>{"name": ..., "arguments": ...}</tool_call>
  function_tags,  // <tool_call><function=name><parameter=key>value</parameter></function></tool_call>
  bare_json,      // {"name": ..., "parameters": ...}
};

struct Tool {
  std::string name;
  std::shared_ptr<const Json> parameters;  // a schema
  bool strict = false;
};

// What a template makes of tools, found by rendering a conversation that has one.
struct ToolSupport {
  bool shows_tools = false;
  std::optional<ToolFormat> format;
};
ToolSupport tool_support(const ChatTemplate& chat_template);

struct ToolCall {
  std::string name;
  std::string arguments;  // a JSON object
};

// Reads one call, without the <tool_call> tags. Nothing unless it is whole. Bare JSON must name
// one of the tools, but a tagged call may name any, so that the client can correct the model.
std::optional<ToolCall> read_call(std::string_view text, ToolFormat format,
                                  const std::vector<Tool>& tools);

// Nothing unless `arguments` is a JSON object.
std::optional<ToolCall> call_with(std::string name, std::string_view arguments);

// Such as call:search{query:<|"|>cats<|"|>,limit:3}
std::optional<ToolCall> read_gemma4_call_text(std::string_view text);

}  // namespace sluice
