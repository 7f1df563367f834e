#pragma once

#include "server/chat.h"

namespace sluice::server::openai {

// The messages, tools and response format of a chat completion.
void read_conversation(const Fields& body, Chat& chat);

// The Responses API shares the rest.

// `developer` is `system`.
std::string read_role(const Fields& message);

// A call's arguments as text, though some clients send an object.
std::string read_arguments(const Fields& function);

// `named` is the function that the choice names, if it is an object that does.
void read_tool_choice(const Fields& body, const std::optional<Fields>& named, Chat& chat);

// Null unless the format asks for JSON. In a chat completion the schema lies one level deeper.
std::shared_ptr<const Json> read_schema(const std::optional<Fields>& format, bool is_nested);

}  // namespace sluice::server::openai
