#include "server/server.h"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "api/generator.h"
#include "base/error.h"
#include "server/anthropic/reply.h"
#include "server/anthropic/request.h"
#include "server/metrics.h"
#include "server/openai/encoders.h"
#include "server/openai/reply.h"
#include "server/openai/responses_request.h"
#include "server/page.h"
#include "server/served_session.h"
#include "server/workers.h"
#include "text/chat/reply_grammar.h"

namespace sluice::server {
namespace {

// Beside those of requests that run or wait.
constexpr size_t spare_connections = 256;

struct CompletionRoute {
  std::string_view path;
  const char* prompt_field = "";
  const char* schema_field = "";
  Call (*read)(const Fields&, Generator&, const AnswerOptions&) = nullptr;
};

constexpr CompletionRoute completion_routes[] = {
    {"/v1/chat/completions", "messages", "response_format", openai::read_chat_call},
    {"/v1/completions", "prompt", "response_format", openai::read_text_call},
    {"/v1/responses", "input", "text.format", openai::read_responses_call},
    {"/v1/messages", "messages", "output_config.format", anthropic::read_call}};

constexpr std::string_view counting_path = "/v1/messages/count_tokens";

Refusal current_refusal(const CompletionRoute& route = {}) {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const PromptTooLong& error) {
    return {400, error.what(), route.prompt_field, "context_length_exceeded"};
  } catch (const ToolsRefused& error) {
    return {400, error.what(), "tools"};
  } catch (const SchemaRefused& error) {
    return {400, error.what(), error.is_of_tool ? "tools" : route.schema_field};
  } catch (const Error& error) {
    return {400, error.what()};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

const CompletionRoute* completion_route(std::string_view path) {
  const auto* route = std::ranges::find(completion_routes, path, &CompletionRoute::path);
  return route == std::end(completion_routes) ? nullptr : route;
}

auto encoder_route(std::string_view path) {
  return path == "/v1/embeddings" ? openai::embeddings
         : path == "/v1/rerank"   ? openai::rerank
                                  : nullptr;
}

class Service final : public HttpHandler {
 public:
  // With no generator, the model is an encoder.
  Service(HttpServer& http, Generator* generator, Library& library, openai::ModelCard model,
          AnswerOptions defaults, const Settings& settings, Log log)
      : http_(http),
        generator_(generator),
        library_(library),
        model_(std::move(model)),
        defaults_(std::move(defaults)),
        log_(std::move(log)),
        guard_(settings.access, http.is_loopback()),
        admission_(settings.sharing.parallel, settings.queue) {
    if (generator) engine_.emplace(generator->load());
  }

  Headers common_headers(const HttpRequest& request) const override {
    Headers headers = guard_.cors_headers(request);
    headers.emplace_back("Cache-Control", "no-store");
    headers.emplace_back("X-Content-Type-Options", "nosniff");
    return headers;
  }

  // Answers all that needs no model.
  std::optional<HttpResponse> screen(const HttpRequest& request) const override {
    const bool is_preflight = request.method == "OPTIONS";
    if (const auto refused =
            guard_.check(request, request.path.starts_with("/v1/") && !is_preflight))
      return error_response(request, *refused);
    if (is_preflight) return HttpResponse{};
    const bool needs_generator = completion_route(request.path) || request.path == counting_path;
    if (needs_generator && !generator_)
      return refusal(
          request, 400,
          model_.name + " is an encoder, which writes no text. Use /v1/embeddings or /v1/rerank.");
    if (needs_generator || encoder_route(request.path)) {
      if (request.method == "POST") return std::nullopt;
      return wrong_method(request, "POST");
    }
    std::optional<HttpResponse> response = resource(request.path);
    if (!response) {
      return refusal(
          request, 404,
          "There is no such route. An OpenAI client's base URL should end in /v1, and an Anthropic "
          "client's should not. The routes are /v1/chat/completions, /v1/completions, "
          "/v1/responses, /v1/messages, /v1/messages/count_tokens, /v1/embeddings, /v1/rerank, "
          "/v1/models, /health and /metrics.");
    }
    return request.method == "GET" || request.method == "HEAD" ? response
                                                               : wrong_method(request, "GET, HEAD");
  }

  void handle(HttpRequest request, std::shared_ptr<Exchange> exchange) override {
    std::shared_ptr<Admission::Ticket> ticket;
    try {
      ticket = std::make_shared<Admission::Ticket>(admission_);
    } catch (const Refusal& refused) {
      return exchange->respond(error_response(request, refused));
    }
    http_.in_background(
        [this, request = std::move(request), exchange, ticket = std::move(ticket)]() mutable {
          if (exchange->client_has_left()) return;
          if (completion_route(request.path)) return start(request, exchange, std::move(ticket));
          const bool only_counts = request.path == counting_path;
          auto answer = [this, request = std::move(request), exchange, ticket = std::move(ticket)] {
            HttpResponse response = answer_without_engine(request, *exchange);
            ticket->resize(0);
            exchange->respond(std::move(response));
          };
          only_counts ? answer() : workers_.start(std::move(answer));
        });
  }

  HttpResponse refusal(const HttpRequest& request, unsigned status,
                       const std::string& message) const override {
    return error_response(request, {status, message});
  }

 private:
  // A refusal's message may quote the request, so it is not logged.
  HttpResponse error_response(const HttpRequest& request, const Refusal& refused) const {
    if (log_)
      log_(fmt::format("Refused with status {} {}", refused.status,
                       refused.code.empty() ? "(the reply says why)" : refused.code));
    const bool is_anthropic =
        request.path.starts_with("/v1/messages") || request.headers.contains("anthropic-version");
    return is_anthropic ? anthropic::error_response(refused) : openai::error_response(refused);
  }

  HttpResponse wrong_method(const HttpRequest& request, const std::string& allowed) const {
    HttpResponse response = refusal(request, 405, "This route takes only " + allowed + ".");
    response.headers = {{"Allow", allowed}};
    return response;
  }

  std::optional<HttpResponse> resource(const std::string& path) const {
    if (path == "/health") return HttpResponse{200, "application/json", R"({"status":"ok"})"};
    if (path == "/metrics") {
      if (!generator_) return metrics_response(model_.name, {1, 1}, {});
      return metrics_response(
          model_.name, {generator_->sizing().executor.pages, pages_a_block(generator_->graph())},
          engine_->statistics());
    }
    if (path == "/v1/models" || path == "/v1/models/") return openai::model_response(model_, true);
    if (path.starts_with("/v1/models/")) return openai::model_response(model_, false);
    return page_file(path);
  }

  HttpResponse answer_without_engine(const HttpRequest& request, const Exchange& exchange) {
    try {
      if (const auto encode = encoder_route(request.path))
        return encode(request.body, library_, exchange);
      const Json body = parse_json(request.body, "The body", request_limits);
      return anthropic::count_tokens(Fields(body), *generator_, defaults_);
    } catch (const std::exception&) {
      return error_response(request, current_refusal());
    }
  }

  void drive(const CompletionRoute& route, const Order& order, Reply& reply,
             EngineThread::Job& completion) {
    ServedSession session(*engine_, completion, reply);
    session.memory = order.memory;
    try {
      order.method(session);
    } catch (const std::exception&) {
      if (!completion.is_abandoned()) reply.on_error(current_refusal(route));
    }
  }

  void start(const HttpRequest& request, const std::shared_ptr<Exchange>& exchange,
             std::shared_ptr<Admission::Ticket> ticket) {
    const CompletionRoute& route = *completion_route(request.path);
    Call call;
    try {
      const Json body = parse_json(request.body, "The body", request_limits);
      call = route.read(Fields(body), *generator_, defaults_);
      ticket->resize(call.order.choices.size());
    } catch (const std::exception&) {
      ticket.reset();
      return exchange->respond(error_response(request, current_refusal(route)));
    }
    Order& order = call.order;
    const size_t width = ticket->places();
    const std::shared_ptr<Reply> reply = call.reply(model_.name, exchange);
    if (!order.note.empty()) reply->on_note(order.note);
    const auto completion = make_completion(order, reply, std::move(ticket), log_);
    if (order.method)
      return workers_.start([this, &route, order = std::move(order), reply, completion] {
        drive(route, order, *reply, *completion);
      });
    reply->on_sources(order.memory, {});
    engine_->submit(std::move(order.choices), width, completion);
  }

  HttpServer& http_;
  Generator* generator_;
  Library& library_;
  openai::ModelCard model_;
  AnswerOptions defaults_;
  Log log_;
  Guard guard_;
  Admission admission_;
  std::optional<EngineThread> engine_;
  Workers workers_;
};

void serve_encoder(HttpServer& http, const std::string& model, ModelOptions options,
                   const Settings& settings) {
  const bool rates = ModelFiles(model, options).stored_shape().vocabulary() == 1;
  (rates ? options.reranker : options.embedder) = model;
  Library library(options);
  const size_t tokens = library.encoder(model).max_tokens();
  Service service(http, nullptr, library, {model, tokens, std::time(nullptr), "full"}, {}, settings,
                  settings.verbose ? options.on_note : nullptr);
  http.run(service, [&](const std::string& url) {
    options.on_note(
        fmt::format("Listening on {0} (post to {0}/v1/{1}), for up to {2} tokens a text.", url,
                    rates ? "rerank" : "embeddings", with_commas(tokens)));
  });
}

}  // namespace

void serve(const std::string& model, const ModelOptions& options, const AnswerOptions& defaults,
           const Settings& settings, Team* team) {
  const Log& note = options.on_note;
  HttpServer http({settings.host, settings.port,
                   spare_connections + settings.sharing.parallel + settings.queue,
                   settings.client_timeout, note});
  if (!http.is_loopback() && !settings.access.api_key) {
    note(fmt::format(
        "Warning: anyone who can reach {} can use this server. Set --api-key or SLUICE_API_KEY.",
        settings.host));
  }
  std::optional<Generator> loaded;
  try {
    loaded.emplace(model, options, settings.sharing, team);
  } catch (const IsEncoder&) {
    if (team) fail("{} is an encoder, which is not split. Serve it without mpirun.", model);
    return serve_encoder(http, model, options, settings);
  }
  Generator& generator = *loaded;
  generator.prompter().check_thinking(defaults);
  if (!generator.prompter().has_chat_template())
    note("This model has no chat template, so only /v1/completions will answer.");
  Library& library = generator.methods().library();
  if (options.memory == "hybrid") library.load_encoders();
  if (options.embedder) library.embedder();
  if (options.reranker) library.reranker();
  Service service(http, &generator, library,
                  {model, generator.context(), std::time(nullptr), options.memory}, defaults,
                  settings, settings.verbose ? note : nullptr);
  http.run(service, [&](const std::string& url) {
    note(fmt::format(
        "Listening on {0} (chat there, or give a client {0}/v1), for up to {1} tokens a request.",
        url, with_commas(generator.context())));
  });
}

}  // namespace sluice::server
