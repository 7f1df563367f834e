#include "server/anthropic/reply.h"

#include <nlohmann/json.hpp>

#include "server/block_reply.h"

namespace sluice::server::anthropic {
namespace {

constexpr double heartbeat_seconds = 1;

// Clients drop a thinking block that has none. Ours need no proof, so it is never checked.
constexpr const char* signature = "unsigned";

const char* error_type(unsigned status) {
  switch (status) {
    case 401:
      return "authentication_error";
    case 403:
      return "permission_error";
    case 404:
      return "not_found_error";
    case 413:
      return "request_too_large";
    case 429:
      return "rate_limit_error";
    default:
      return status >= 500 ? "api_error" : "invalid_request_error";
  }
}

Json error_body(const Refusal& refusal) {
  // Agents shorten their history when they see these words.
  const std::string lead = refusal.code == "context_length_exceeded" ? "prompt is too long. " : "";
  Json error = {{"type", error_type(refusal.status)}, {"message", lead + refusal.what()}};
  if (refusal.code == no_threads) error["details"] = {{"error_code", no_threads}};
  return {{"type", "error"}, {"error", std::move(error)}};
}

// Here the input does not include what came from the cache.
Json usage_body(const Usage& usage) {
  return {{"input_tokens", usage.prompt_tokens - usage.cached_tokens},
          {"cache_creation_input_tokens", 0},
          {"cache_read_input_tokens", usage.cached_tokens},
          {"output_tokens", usage.completion_tokens}};
}

EventWriter event(const Json& data) { return fixed_event(named_event(data)); }

class MessageReply final : public BlockReply {
 public:
  MessageReply(size_t prompt_tokens, bool is_streamed, const std::string& model,
               std::shared_ptr<Exchange> way_back)
      : BlockReply(std::move(way_back), is_streamed),
        message_({{"id", new_id("msg_")},
                  {"type", "message"},
                  {"role", "assistant"},
                  {"model", model},
                  {"content", Json::array()},
                  {"stop_reason", nullptr},
                  {"stop_sequence", nullptr},
                  {"usage", usage_body({prompt_tokens})}}) {
    if (!streams()) return;
    send({{"type", "message_start"}, {"message", message_}});
    exchange().set_heartbeat(heartbeat_seconds, event({{"type", "ping"}}));
  }

  void on_end(const Usage& usage) override {
    const bool met_stop = ending() == Ending::stop && !stop_string().empty();
    const char* reason = met_stop                     ? "stop_sequence"
                         : ending() == Ending::stop   ? "end_turn"
                         : ending() == Ending::length ? "max_tokens"
                                                      : "tool_use";
    const Json stop = {{"stop_reason", reason},
                       {"stop_sequence", met_stop ? Json(stop_string()) : Json()}};
    Json last = provenance();
    last["usage"] = usage_body(usage);
    if (!streams()) {
      message_.update(stop);
      message_.update(last);
      return exchange().respond(json_response(message_));
    }
    last.update({{"type", "message_delta"}, {"delta", stop}});
    send(last);
    exchange().close_stream(event({{"type", "message_stop"}}));
  }

  void on_error(const Refusal& refusal) override {
    if (!streams()) return exchange().respond(error_response(refusal));
    exchange().close_stream(event(error_body(refusal)));
  }

 private:
  using Kind = Block::Kind;

  Json json_of(const Block& block) const {
    switch (block.kind) {
      case Kind::thinking:
        return {{"type", "thinking"},
                {"thinking", block.text},
                {"signature", block.text.empty() ? "" : signature}};
      case Kind::text:
        return {{"type", "text"}, {"text", block.text}};
      case Kind::call:
        break;
    }
    return {{"type", "tool_use"},
            {"id", call_id_},
            {"name", block.tool},
            {"input", block.text.empty() ? Json::object() : Json::parse(block.text)}};
  }

  void open(const Block& block) override {
    if (block.kind == Kind::call) call_id_ = new_id("toolu_");
    send({{"type", "content_block_start"}, {"index", index()}, {"content_block", json_of(block)}});
  }

  void extend(const Block& block, const std::string& more) override {
    if (block.kind == Kind::thinking) send_delta("thinking_delta", "thinking", more);
    if (block.kind == Kind::text) send_delta("text_delta", "text", more);
    if (block.kind == Kind::call) send_delta("input_json_delta", "partial_json", more);
  }

  void close(const Block& block, bool) override {
    if (block.kind == Kind::thinking) send_delta("signature_delta", "signature", signature);
    send({{"type", "content_block_stop"}, {"index", index()}});
    message_["content"].push_back(json_of(block));
  }

  size_t index() const { return message_["content"].size(); }

  void send(const Json& data) {
    if (streams()) exchange().send_event(event(data));
  }

  void send_delta(const char* type, const char* key, const std::string& text) {
    send({{"type", "content_block_delta"},
          {"index", index()},
          {"delta", {{"type", type}, {key, text}}}});
  }

  Json message_;
  std::string call_id_;  // of the open block
};

}  // namespace

std::unique_ptr<Reply> make_reply(size_t prompt_tokens, bool streams, const std::string& model,
                                  std::shared_ptr<Exchange> exchange) {
  return std::make_unique<MessageReply>(prompt_tokens, streams, model, std::move(exchange));
}

HttpResponse error_response(const Refusal& refusal) {
  return refusal_response(refusal, error_body(refusal));
}

}  // namespace sluice::server::anthropic
