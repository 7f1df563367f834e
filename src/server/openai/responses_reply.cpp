#include "server/openai/responses_reply.h"

#include <ctime>
#include <nlohmann/json.hpp>

#include "server/block_reply.h"
#include "server/openai/reply.h"

namespace sluice::server::openai {
namespace {

constexpr double heartbeat_seconds = 1;

EventWriter event(const std::string& type, const Json& fields) {
  Json data = {{"type", type}};
  data.update(fields);
  return [data = std::move(data)](size_t number) mutable {
    data["sequence_number"] = number;
    return named_event(data);
  };
}

class ResponsesReply final : public BlockReply {
 public:
  ResponsesReply(const Json& settings, bool is_streamed, const std::string& model,
                 std::shared_ptr<Exchange> way_back)
      : BlockReply(std::move(way_back), is_streamed),
        response_({{"id", new_id("resp_")},
                   {"object", "response"},
                   {"created_at", std::time(nullptr)},
                   {"model", model},
                   {"status", "in_progress"},
                   {"error", nullptr},
                   {"incomplete_details", nullptr},
                   {"output", Json::array()},
                   {"usage", nullptr}}) {
    response_.update(settings);
    if (!streams()) return;
    send_response("response.created");
    send_response("response.in_progress");
    exchange().set_heartbeat(heartbeat_seconds,
                             event("response.in_progress", {{"response", response_}}));
  }

  void on_end(const Usage& usage) override {
    const bool is_cut_off = ending() == Ending::length;
    response_["status"] = is_cut_off ? "incomplete" : "completed";
    if (is_cut_off) response_["incomplete_details"] = {{"reason", "max_output_tokens"}};
    response_["usage"] = {{"input_tokens", usage.prompt_tokens},
                          {"input_tokens_details",
                           {{"cached_tokens", usage.cached_tokens}, {"cache_write_tokens", 0}}},
                          {"output_tokens", usage.completion_tokens},
                          {"output_tokens_details", {{"reasoning_tokens", thinking_tokens()}}},
                          {"total_tokens", usage.prompt_tokens + usage.completion_tokens}};
    response_.update(provenance());
    if (!streams()) return exchange().respond(json_response(response_));
    end_stream(is_cut_off ? "response.incomplete" : "response.completed");
  }

  // Some clients look for the first of these events, and some for the second.
  void on_error(const Refusal& refusal) override {
    if (!streams()) return exchange().respond(error_response(refusal));
    const Json error = {{"code", refusal.status >= 500 ? "server_error" : "invalid_prompt"},
                        {"message", refusal.what()}};
    Json fields = error_body(refusal);
    fields.update(error);
    exchange().send_event(event("error", fields));
    response_["status"] = "failed";
    response_["error"] = error;
    end_stream("response.failed");
  }

 private:
  using Kind = Block::Kind;

  static Json part_of(const Block& block) {
    if (block.kind == Kind::thinking) return {{"type", "reasoning_text"}, {"text", block.text}};
    return {{"type", "output_text"}, {"text", block.text}, {"annotations", Json::array()}};
  }

  static Json new_item(const Block& block) {
    switch (block.kind) {
      case Kind::thinking:
        return {{"id", new_id("rs_")},
                {"type", "reasoning"},
                {"summary", Json::array()},
                {"content", Json::array()}};
      case Kind::text:
        return {{"id", new_id("msg_")},
                {"type", "message"},
                {"role", "assistant"},
                {"content", Json::array()}};
      case Kind::call:
        break;
    }
    return {{"id", new_id("fc_")},
            {"type", "function_call"},
            {"call_id", new_id("call_")},
            {"name", block.tool},
            {"arguments", ""}};
  }

  void open(const Block& block) override {
    // A response with no output would now make some clients forget the items that they have.
    if (streams() && output().empty())
      exchange().set_heartbeat(heartbeat_seconds, event("keepalive", Json::object()));
    item_ = new_item(block);
    item_["status"] = "in_progress";
    send_item("response.output_item.added");
    if (block.kind != Kind::call)
      send_part(block, "response.content_part.added", {{"part", part_of(block)}});
  }

  void extend(const Block& block, const std::string& more) override {
    if (streams()) send_text(block, "delta", {{"delta", more}});
  }

  void close(const Block& block, bool is_cut_off) override {
    if (block.kind == Kind::call) {
      send_text(block, "done", {{"name", block.tool}, {"arguments", block.text}});
      item_["arguments"] = block.text;
    } else {
      send_text(block, "done", {{"text", block.text}});
      send_part(block, "response.content_part.done", {{"part", part_of(block)}});
      item_["content"].push_back(part_of(block));
    }
    item_["status"] = is_cut_off ? "incomplete" : "completed";
    send_item("response.output_item.done");
    output().push_back(item_);
  }

  Json& output() { return response_["output"]; }

  void send(const std::string& type, const Json& fields) {
    if (streams()) exchange().send_event(event(type, fields));
  }

  void send_response(const std::string& type) { send(type, {{"response", response_}}); }

  void send_item(const std::string& type) {
    send(type, {{"output_index", output().size()}, {"item", item_}});
  }

  void send_part(const Block& block, const std::string& type, Json fields) {
    fields["item_id"] = item_["id"];
    fields["output_index"] = output().size();
    if (block.kind != Kind::call) fields["content_index"] = 0;
    send(type, fields);
  }

  void send_text(const Block& block, const std::string& step, Json fields) {
    if (block.kind == Kind::text) fields["logprobs"] = Json::array();
    const char* subject = block.kind == Kind::thinking ? "response.reasoning_text."
                          : block.kind == Kind::text   ? "response.output_text."
                                                       : "response.function_call_arguments.";
    send_part(block, subject + step, std::move(fields));
  }

  void end_stream(const std::string& type) {
    exchange().close_stream(event(type, {{"response", response_}}));
  }

  Json response_;
  Json item_;  // the open one
};

}  // namespace

std::unique_ptr<Reply> make_responses_reply(const Json& settings, bool streams,
                                            const std::string& model,
                                            std::shared_ptr<Exchange> exchange) {
  return std::make_unique<ResponsesReply>(settings, streams, model, std::move(exchange));
}

}  // namespace sluice::server::openai
