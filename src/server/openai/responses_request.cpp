#include "server/openai/responses_request.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/openai/conversation.h"
#include "server/openai/responses_reply.h"
#include "server/options.h"
#include "server/unsupported.h"

namespace sluice::server::openai {
namespace {

constexpr std::string_view stateless = "this server stores no responses";

void refuse_stored_state(const Fields& body) {
  for (const char* key : {"previous_response_id", "conversation", "prompt"}) {
    if (body.find(key))
      body.refuse(key, fmt::format("cannot be used: {}. Send the whole conversation in `input`; "
                                   "the prefix cache makes that cheap",
                                   stateless));
  }
  if (body.flag("background").value_or(false))
    body.refuse("background", fmt::format("cannot be used: {}. Use `stream`", stateless));
}

// Into the last turn.
void read_content(const Fields& item, const std::string& key, Chat& chat) {
  Turn& turn = chat.turns.back();
  if (!item.is_list(key)) return append_part(turn.content, item.text(key).value_or(""));
  for (const Fields& part : item.objects(key)) {
    const std::string type = part.required_text("type");
    if (type == "input_file" && turn.role == "user") {
      chat.attach(chat.read_encoded(part, "file_data", part, "filename"));
    } else if (type == "input_file" && turn.role == "tool") {
      append_part(turn.content, chat.text_of_result([&] {
        return chat.read_encoded(part, "file_data", part, "filename");
      }));
    } else if (type == "input_text" || type == "output_text" || type == "text") {
      append_part(turn.content, part.required_text("text"));
    } else if (type == "refusal") {
      append_part(turn.content, part.required_text("refusal"));
    } else if (turn.role == "tool") {
      append_part(turn.content, omission_of(part));
    } else {
      refuse_part(part);
    }
  }
}

// Another server's may have only a summary, or nothing that we can read.
void read_reasoning(const Fields& item, Chat& chat) {
  std::vector<Fields> parts = item.objects("content");
  if (parts.empty()) parts = item.objects("summary");
  for (const Fields& part : parts) {
    std::optional<std::string>& reasoning = chat.assistant_turn().reasoning;
    append_part(reasoning ? *reasoning : reasoning.emplace(), part.required_text("text"));
  }
}

// The items of one answer become one turn again.
void read_item(const Fields& item, Chat& chat) {
  const std::string type = item.text("type").value_or(
      item.find("id") && !item.find("role") ? "item_reference" : "message");
  if (type == "message") {
    const std::string role = read_role(item);
    role == "assistant" ? chat.assistant_turn() : chat.turns.emplace_back(Turn{role});
    read_content(item, "content", chat);
  } else if (type == "reasoning") {
    read_reasoning(item, chat);
  } else if (type == "function_call") {
    chat.assistant_turn().calls.push_back(
        {item.required_text("call_id"), item.required_text("name"), read_arguments(item)});
  } else if (type == "function_call_output") {
    chat.turns.push_back({.role = "tool", .call_id = item.required_text("call_id")});
    read_content(item, "output", chat);
  } else if (type == "item_reference") {
    item.refuse("id", fmt::format("refers to an item, but {}. Send the item itself, as clients do "
                                  "with `store: false`",
                                  stateless));
  } else {
    item.refuse("type", fmt::format("is {:.40}, but this server reads only message, reasoning, "
                                    "function_call and function_call_output",
                                    type));
  }
}

void read_input(const Fields& body, Chat& chat) {
  if (const auto text = body.text("instructions"); text && !text->empty())
    chat.turns.push_back({"system", *text});
  const size_t before = chat.turns.size();
  if (body.is_list("input")) {
    for (const Fields& item : body.objects("input")) read_item(item, chat);
  } else {
    chat.turns.push_back({"user", body.required_text("input")});
  }
  if (chat.turns.size() == before) body.refuse("input", "must have at least one message");
}

// Returns those that the model is given.
Json read_tools(const Fields& body, Chat& chat) {
  Json functions = Json::array();
  for (const Fields& tool : body.objects("tools")) {
    if (tool.text("type").value_or("function") != "function") continue;
    chat.add_tool(tool, "parameters");
    functions.push_back(tool.json());
  }
  const Json* choice = body.find("tool_choice");
  const std::optional<Fields> named =
      choice && choice->is_object() ? body.object("tool_choice") : std::nullopt;
  read_tool_choice(body, named && named->text("type") == "function" ? named : std::nullopt, chat);
  return functions;
}

}  // namespace

Call read_responses_call(const Fields& body, Generator& generator, const RequestContext& context) {
  refuse_stored_state(body);
  Chat chat(body, context);
  read_max_tokens(body, {"max_output_tokens", "max_tokens"}, chat.options);
  chat.options.stop = read_stops(body, "stop");
  refuse_unless(body, "n", "[1]");
  refuse_unless(body, "top_logprobs", "[0]", "Use /v1/chat/completions");
  if (const Json* wanted = body.find("include");
      wanted &&
      std::find(wanted->begin(), wanted->end(), "message.output_text.logprobs") != wanted->end())
    body.refuse("include", "cannot ask for logprobs. Use /v1/chat/completions");
  if (const auto reasoning = body.object("reasoning")) chat.read_effort(*reasoning, "effort");
  if (const auto text = body.object("text"))
    chat.shape.schema = read_schema(text->object("format"), false);
  read_input(body, chat);

  Json settings = {{"tools", read_tools(body, chat)},
                   {"tool_choice", "auto"},
                   {"parallel_tool_calls", body.flag("parallel_tool_calls").value_or(true)},
                   {"store", false}};
  for (const char* key : {"tool_choice", "instructions", "max_output_tokens", "metadata",
                          "reasoning", "temperature", "text", "top_p"}) {
    if (const Json* given = body.find(key)) settings[key] = *given;
  }
  Call call{.reply = std::bind_front(make_responses_reply, std::move(settings),
                                     body.flag("stream").value_or(false))};
  chat.ask(generator, call.order);
  return call;
}

}  // namespace sluice::server::openai
