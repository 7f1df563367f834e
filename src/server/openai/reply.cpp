#include "server/openai/reply.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "base/utf8.h"

namespace sluice::server::openai {
namespace {

// Long, since a benchmark may take the first chunk for the first token.
constexpr double heartbeat_seconds = 10;

Json usage_body(const Usage& usage) {
  return {{"prompt_tokens", usage.prompt_tokens},
          {"completion_tokens", usage.completion_tokens},
          {"total_tokens", usage.prompt_tokens + usage.completion_tokens},
          {"prompt_tokens_details", {{"cached_tokens", usage.cached_tokens}}}};
}

Json finish_reason(std::optional<Ending> ending) {
  if (!ending) return nullptr;
  return ending == Ending::stop ? "stop" : ending == Ending::length ? "length" : "tool_calls";
}

// Gathers a choice, and gives it out whole or a piece at a time.
class ChoiceWriter {
 public:
  ChoiceWriter(const Form& form, size_t index, const Tokenizer& tokenizer)
      : form_(form), index_(index), tokenizer_(tokenizer), content_(form.echoes[index]) {}

  void add(const Delta& delta) {
    reasoning_ += delta.parts.reasoning;
    content_ += delta.parts.content;
    for (const ToolCall& call : delta.parts.calls) {
      calls_.push_back({{"id", new_id("call_")},
                        {"type", "function"},
                        {"function", {{"name", call.name}, {"arguments", call.arguments}}}});
      if (form_.streams) calls_.back()["index"] = call_count_++;
    }
    if (form_.has_logprobs && delta.token)
      form_.is_chat ? add_chat_score(delta) : add_text_score(delta);
  }

  bool has_news() const {
    return !has_begun_ || !reasoning_.empty() || !content_.empty() || !calls_.empty() ||
           !logprobs_.empty();
  }

  // What has been added since the last call.
  Json take(std::optional<Ending> ending) {
    Json choice = {{"index", index_}};
    if (form_.is_chat) {
      choice[form_.streams ? "delta" : "message"] = take_message();
    } else {
      choice["text"] = std::exchange(content_, {});
    }
    if (form_.has_logprobs && !form_.streams) {
      for (const char* key : logprob_keys()) logprobs_.emplace(key, Json::array());
    }
    choice["logprobs"] = std::exchange(logprobs_, {});
    choice["finish_reason"] = finish_reason(ending);
    has_begun_ = true;
    return choice;
  }

 private:
  std::vector<const char*> logprob_keys() const {
    if (form_.is_chat) return {"content"};
    return {"tokens", "token_logprobs", "top_logprobs", "text_offset"};
  }

  Json take_message() {
    Json message = Json::object();
    if (!has_begun_) message["role"] = "assistant";
    if (!has_begun_ || !content_.empty())
      message["content"] = calls_.empty() ? Json(content_) : or_null(content_);
    if (!reasoning_.empty()) message["reasoning_content"] = std::exchange(reasoning_, {});
    if (!calls_.empty()) message["tool_calls"] = std::exchange(calls_, {});
    content_.clear();
    return message;
  }

  std::vector<uint8_t> bytes_of(Token token) const {
    const std::string_view piece = tokenizer_.piece(token);
    return {piece.begin(), piece.end()};
  }

  // Part of a character is spelt as OpenAI spells it.
  std::string spelling(Token token) const {
    if (is_utf8(tokenizer_.piece(token))) return std::string(tokenizer_.piece(token));
    return fmt::format("bytes:\\x{:02x}", fmt::join(bytes_of(token), "\\x"));
  }

  void add_chat_score(const Delta& delta) {
    const auto entry = [&](ScoredToken scored) -> Json {
      return {{"token", spelling(scored.token)},
              {"logprob", scored.logprob},
              {"bytes", bytes_of(scored.token)}};
    };
    Json score = entry(*delta.token);
    Json& top = score["top_logprobs"] = Json::array();
    for (const ScoredToken other : delta.top) top.push_back(entry(other));
    logprobs_["content"].push_back(std::move(score));
  }

  void add_text_score(const Delta& delta) {
    Json top = Json::object();
    for (const ScoredToken other : delta.top) top.emplace(spelling(other.token), other.logprob);
    top.emplace(spelling(delta.token->token), delta.token->logprob);
    logprobs_["tokens"].push_back(spelling(delta.token->token));
    logprobs_["token_logprobs"].push_back(delta.token->logprob);
    logprobs_["top_logprobs"].push_back(std::move(top));
    logprobs_["text_offset"].push_back(characters_);
    characters_ += std::ranges::count_if(tokenizer_.printed(delta.token->token),
                                         [](char c) { return (c & 0xC0) != 0x80; });
  }

  const Form& form_;
  size_t index_;
  const Tokenizer& tokenizer_;
  std::string content_;
  std::string reasoning_;
  Json calls_;
  Json logprobs_;
  size_t call_count_ = 0;
  size_t characters_ = 0;
  bool has_begun_ = false;
};

class CompletionReply final : public WireReply {
 public:
  CompletionReply(Form form, const std::string& model, const Tokenizer& tokenizer,
                  std::shared_ptr<Exchange> way_back)
      : WireReply(std::move(way_back), form.streams),
        form_(std::move(form)),
        envelope_({{"id", new_id(form_.is_chat ? "chatcmpl-" : "cmpl-")},
                   {"object", !form_.is_chat  ? "text_completion"
                              : form_.streams ? "chat.completion.chunk"
                                              : "chat.completion"},
                   {"created", std::time(nullptr)},
                   {"model", model},
                   {"choices", Json::array()}}) {
    for (size_t i = 0; i < form_.echoes.size(); ++i) choices_.emplace_back(form_, i, tokenizer);
    if (!form_.streams || !form_.is_chat) return;
    Json empty = envelope_;
    empty["choices"].push_back(
        {{"index", 0}, {"delta", Json::object()}, {"finish_reason", nullptr}});
    exchange().set_heartbeat(heartbeat_seconds, event(dump(empty)));
  }

  void on_delta(const Delta& delta) override {
    ChoiceWriter& choice = choices_[delta.choice];
    choice.add(delta);
    if (delta.ending) note_ending(delta);
    if (!form_.streams) {
      if (delta.ending) envelope_["choices"][delta.choice] = choice.take(delta.ending);
      return;
    }
    // Some clients read nothing from a chunk that has a finish reason.
    if (choice.has_news()) send_choice(choice.take(std::nullopt));
    if (delta.ending) send_choice(choice.take(delta.ending));
  }

  void on_end(const Usage& usage) override {
    envelope_["usage"] = usage_body(usage);
    envelope_["prefill"] = prefill();
    if (!form_.streams) envelope_.update(provenance());
    if (!form_.streams) return exchange().respond(json_response(envelope_));
    if (form_.includes_usage) send(envelope_);
    end_stream();
  }

  void on_error(const Refusal& refusal) override {
    if (!form_.streams) return exchange().respond(error_response(refusal));
    send(error_body(refusal));
    end_stream();
  }

 private:
  static EventWriter event(const std::string& data) {
    return fixed_event("data: " + data + "\n\n");
  }

  void send(const Json& data) { exchange().send_event(event(dump(data))); }

  void send_choice(Json choice) {
    Json chunk = envelope_;
    if (!choice["finish_reason"].is_null()) chunk.update(provenance());
    chunk["choices"].push_back(std::move(choice));
    if (form_.includes_usage) chunk["usage"] = nullptr;
    send(chunk);
  }

  void end_stream() { exchange().close_stream(event("[DONE]")); }

  Form form_;
  Json envelope_;
  std::vector<ChoiceWriter> choices_;
};

}  // namespace

std::unique_ptr<Reply> make_reply(Form form, const Tokenizer& tokenizer, const std::string& model,
                                  std::shared_ptr<Exchange> exchange) {
  return std::make_unique<CompletionReply>(std::move(form), model, tokenizer, std::move(exchange));
}

Json error_body(const Refusal& refusal) {
  const char* type = refusal.status >= 500   ? "server_error"
                     : refusal.status == 429 ? "rate_limit_error"
                                             : "invalid_request_error";
  return {{"error",
           {{"message", refusal.what()},
            {"type", type},
            {"param", or_null(refusal.param)},
            {"code", or_null(refusal.code)}}}};
}

HttpResponse error_response(const Refusal& refusal) {
  return refusal_response(refusal, error_body(refusal));
}

HttpResponse model_response(const ModelCard& model, bool as_list) {
  const Json card = {{"id", model.name},
                     {"object", "model"},
                     {"created", model.created},
                     {"owned_by", "sluice"},
                     {"max_model_len", model.context},
                     {"memory", model.memory}};
  return json_response(as_list ? Json{{"object", "list"}, {"data", Json::array({card})}} : card);
}

}  // namespace sluice::server::openai
