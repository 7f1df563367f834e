#include "server/anthropic/request.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/utf8.h"
#include "server/anthropic/reply.h"
#include "server/chat.h"
#include "server/options.h"
#include "server/unsupported.h"

namespace sluice::server::anthropic {
namespace {

// A string, or a list of text blocks.
std::string read_text(const Fields& place, const std::string& key) {
  if (!place.is_list(key)) return place.text(key).value_or("");
  std::string text;
  for (const Fields& block : place.objects(key)) {
    if (block.required_text("type") != "text") refuse_part(block);
    append_part(text, block.required_text("text"));
  }
  return text;
}

// The source says what kind of file it is. The title is only a name.
Document read_document(const Fields& block, const Chat& chat) {
  const Fields source = block.required_object("source");
  const std::string type = source.required_text("type");
  if (type != "text" && type != "content" && type != "base64")
    source.refuse("type",
                  "must be base64, text or content. This server keeps and fetches no files");
  Document document = type == "base64"
                          ? chat.read_encoded(source, "data", block, "title",
                                              source.text("media_type") == "text/plain")
                          : plain_document(type == "text" ? source.required_text("data")
                                                          : read_text(source, "content"),
                                           block, "title");
  // On the first line, so that the others keep their numbers.
  if (const auto context = block.text("context"))
    document.text.insert(0, fmt::format("({}) ", printable(*context)));
  return document;
}

std::string read_search_result(const Fields& block) {
  return fmt::format("Search result: {} ({})\n{}", block.text("title").value_or(""),
                     block.text("source").value_or(""), read_text(block, "content"));
}

std::string read_result(const Fields& result, Chat& chat) {
  if (!result.is_list("content")) return read_text(result, "content");
  std::string text;
  for (const Fields& block : result.objects("content")) {
    const std::string type = block.required_text("type");
    append_part(text, type == "text" ? block.required_text("text")
                      : type == "document"
                          ? chat.text_of_result([&] { return read_document(block, chat); })
                      : type == "search_result" ? read_search_result(block)
                                                : omission_of(block));
  }
  return text;
}

bool is_reminder(const Fields& block) {
  return block.text("type") == "text" &&
         block.required_text("text").starts_with("<system-reminder>");
}

// Each result is a turn of its own, and what else the user says follows them.
void read_user_blocks(const Fields& message, Chat& chat) {
  const std::vector<Fields> blocks = message.objects("content");
  std::vector<Fields> said;
  for (const Fields& block : blocks) {
    if (block.required_text("type") != "tool_result") {
      said.push_back(block);
      continue;
    }
    // Templates have no other place for it.
    const char* mark = block.flag("is_error").value_or(false) ? "Error: " : "";
    chat.turns.push_back({.role = "tool",
                          .content = mark + read_result(block, chat),
                          .call_id = block.required_text("tool_use_id")});
  }
  // A turn of the user's makes some templates drop all earlier thinking, and the cache with it.
  const bool only_reminds = said.size() < blocks.size() && std::ranges::all_of(said, is_reminder);
  if (!only_reminds) chat.turns.push_back({"user"});
  for (const Fields& block : said) {
    if (block.text("type") == "document") {
      chat.attach(read_document(block, chat));
    } else if (block.text("type") == "search_result") {
      append_part(chat.turns.back().content, read_search_result(block));
    } else if (block.text("type") == "text") {
      append_part(chat.turns.back().content, block.required_text("text"));
    } else {
      refuse_part(block);
    }
  }
}

void read_assistant_blocks(const Fields& message, Turn& turn) {
  for (const Fields& block : message.objects("content")) {
    const std::string type = block.required_text("type");
    if (type == "text") {
      append_part(turn.content, block.required_text("text"));
    } else if (type == "thinking") {
      append_part(turn.reasoning ? *turn.reasoning : turn.reasoning.emplace(),
                  block.required_text("thinking"));
    } else if (type == "tool_use") {
      turn.calls.push_back({block.required_text("id"), block.required_text("name"),
                            block.required_object("input").json().dump()});
    } else if (type != "redacted_thinking") {
      refuse_part(block);
    }
  }
}

void read_messages(const Fields& body, Chat& chat) {
  if (const std::string system = read_text(body, "system"); !system.empty())
    chat.turns.push_back({"system", system});
  const std::vector<Fields> messages = body.objects("messages");
  if (messages.empty()) body.refuse("messages", "must have at least one message");
  for (const Fields& message : messages) {
    const std::string role = message.required_text("role");
    if (role != "user" && role != "assistant" && role != "system")
      message.refuse("role", "must be user, assistant or system");
    if (role == "system" || !message.is_list("content")) {
      chat.turns.push_back({role, read_text(message, "content")});
    } else if (role == "user") {
      read_user_blocks(message, chat);
    } else {
      read_assistant_blocks(message, chat.assistant_turn());
    }
  }
}

void read_tools(const Fields& body, Chat& chat) {
  for (const Fields& tool : body.objects("tools")) {
    if (tool.text("type").value_or("custom") == "custom") chat.add_tool(tool, "input_schema");
  }
  const std::optional<Fields> choice = body.object("tool_choice");
  if (!choice) return;
  chat.shape.parallel_calls = !choice->flag("disable_parallel_tool_use").value_or(false);
  const std::string type = choice->required_text("type");
  if (type == "none") return chat.shape.tools.clear();
  if (type == "any") return chat.require_call(std::nullopt);
  if (type == "tool") return chat.require_call(choice->required_text("name"));
  if (type != "auto") choice->refuse("type", "must be auto, any, tool or none");
}

void read_thinking(const Fields& body, Chat& chat) {
  const std::optional<Fields> thinking = body.object("thinking");
  if (!thinking) return;
  const std::string type = thinking->required_text("type");
  if (type != "enabled" && type != "adaptive" && type != "between_tools" && type != "disabled")
    thinking->refuse("type", "must be enabled, adaptive, between_tools or disabled");
  chat.options.think = type != "disabled";
  chat.options.thinking_budget =
      type == "disabled" ? 0 : thinking->integer("budget_tokens", 0, INT64_MAX);
  const std::optional<Fields> output = body.object("output_config");
  if (output && !chat.options.thinking_budget) chat.read_effort(*output, "effort");
}

void read_schema(const Fields& body, Chat& chat) {
  const std::optional<Fields> output = body.object("output_config");
  const std::optional<Fields> format =
      output && output->find("format") ? output->object("format") : body.object("output_format");
  if (!format) return;
  if (format->required_text("type") != "json_schema") format->refuse("type", "must be json_schema");
  chat.shape.schema = std::make_shared<Json>(format->required_object("schema").json());
}

Chat read_chat(const Fields& body, const RequestContext& context) {
  if (body.find("thread")) {
    throw Refusal(
        400,
        "thread cannot be used: this server stores no conversations. Send all of it in `messages`.",
        "thread", no_threads);
  }
  Chat chat(body, context);
  read_messages(body, chat);
  read_tools(body, chat);
  read_thinking(body, chat);
  return chat;
}

}  // namespace

Call read_call(const Fields& body, Generator& generator, const RequestContext& context) {
  Chat chat = read_chat(body, context);
  if (chat.turns.back().role == "assistant")
    body.refuse("messages", "must end with the user's: this server does not continue an answer");
  refuse_unless(body, "n", "[1]");
  if (!read_max_tokens(body, {"max_tokens"}, chat.options)) body.refuse("max_tokens", "is missing");
  chat.options.stop = read_stops(body, "stop_sequences");
  read_schema(body, chat);
  const bool streams = body.flag("stream").value_or(false);
  Call call;
  chat.ask(generator, call.order);
  call.reply = std::bind_front(make_reply, call.order.choices[0].prompt.size(), streams);
  return call;
}

HttpResponse count_tokens(const Fields& body, Generator& generator, const RequestContext& context) {
  return json_response({{"input_tokens", read_chat(body, context).count_tokens(generator)}});
}

}  // namespace sluice::server::anthropic
