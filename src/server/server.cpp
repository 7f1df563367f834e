#include "server/server.h"

#include <algorithm>
#include <ctime>

#include "api/generator.h"
#include "base/error.h"
#include "server/metrics.h"
#include "server/openai/reply.h"
#include "server/page.h"
#include "text/chat/reply_grammar.h"

namespace sluice::server {
namespace {

// Beside those of requests that run or wait.
constexpr size_t spare_connections = 256;

Refusal current_refusal(const char* prompt_field) {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const PromptTooLong& error) {
    return {400, error.what(), prompt_field, "context_length_exceeded"};
  } catch (const ToolsRefused& error) {
    return {400, error.what(), "tools"};
  } catch (const SchemaRefused& error) {
    return {400, error.what(), error.is_of_tool ? "tools" : "response_format"};
  } catch (const Error& error) {
    return {400, error.what()};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

struct CompletionRoute {
  std::string_view path;
  const char* prompt_field;
  openai::Call (*read)(std::string_view, Prompter&, const AnswerOptions&);
};

constexpr CompletionRoute completion_routes[] = {
    {"/v1/chat/completions", "messages", openai::read_chat_call},
    {"/v1/completions", "prompt", openai::read_text_call}};

const CompletionRoute* completion_route(std::string_view path) {
  const auto* route = std::ranges::find(completion_routes, path, &CompletionRoute::path);
  return route == std::end(completion_routes) ? nullptr : route;
}

class Service final : public HttpHandler {
 public:
  Service(HttpServer& http, Generator& generator, const std::string& model, AnswerOptions defaults,
          const Settings& settings, Log log)
      : http_(http),
        generator_(generator),
        model_{model, generator.context(), std::time(nullptr)},
        defaults_(std::move(defaults)),
        log_(std::move(log)),
        guard_(settings.access, http.is_loopback()),
        admission_(settings.sharing.parallel, settings.queue),
        engine_(generator.load()) {}

  Headers common_headers(const HttpRequest& request) const override {
    Headers headers = guard_.cors_headers(request);
    headers.emplace_back("Cache-Control", "no-store");
    headers.emplace_back("X-Content-Type-Options", "nosniff");
    return headers;
  }

  // Answers all but completions.
  std::optional<HttpResponse> screen(const HttpRequest& request) const override {
    const bool is_preflight = request.method == "OPTIONS";
    if (const auto refused =
            guard_.check(request, request.path.starts_with("/v1/") && !is_preflight))
      return error_response(*refused);
    if (is_preflight) return HttpResponse{};
    if (completion_route(request.path)) {
      if (request.method == "POST") return std::nullopt;
      return wrong_method("POST");
    }
    std::optional<HttpResponse> response = resource(request.path);
    if (!response) {
      return refusal(
          404,
          "There is no such route. A client's base URL should end in /v1; the routes are "
          "/v1/chat/completions, /v1/completions, /v1/models, /health and /metrics.");
    }
    return request.method == "GET" || request.method == "HEAD" ? response
                                                               : wrong_method("GET, HEAD");
  }

  void handle(HttpRequest request, std::shared_ptr<Exchange> exchange) override {
    try {
      http_.in_background([this, request = std::move(request), exchange,
                           ticket = std::make_shared<Admission::Ticket>(admission_)]() mutable {
        if (!exchange->client_has_left()) start(request, exchange, std::move(ticket));
      });
    } catch (const Refusal& refused) {
      exchange->respond(error_response(refused));
    }
  }

  HttpResponse refusal(unsigned status, const std::string& message) const override {
    return error_response({status, message});
  }

 private:
  // A refusal's message may quote the request, so it is not logged.
  HttpResponse error_response(const Refusal& refused) const {
    if (log_) log_(fmt::format("Refused with status {} {}", refused.status, refused.code));
    return openai::error_response(refused);
  }

  HttpResponse wrong_method(const std::string& allowed) const {
    HttpResponse response = refusal(405, "This route takes only " + allowed + ".");
    response.headers = {{"Allow", allowed}};
    return response;
  }

  std::optional<HttpResponse> resource(const std::string& path) const {
    if (path == "/health") return HttpResponse{200, "application/json", R"({"status":"ok"})"};
    if (path == "/metrics") {
      return metrics_response(
          model_.name, {generator_.sizing().executor.pages, pages_a_block(generator_.graph())},
          engine_.statistics());
    }
    if (path == "/v1/models" || path == "/v1/models/") return openai::model_response(model_, true);
    if (path.starts_with("/v1/models/")) return openai::model_response(model_, false);
    return page_file(path);
  }

  void start(const HttpRequest& request, const std::shared_ptr<Exchange>& exchange,
             std::shared_ptr<Admission::Ticket> ticket) {
    const CompletionRoute& route = *completion_route(request.path);
    Prompter& prompter = generator_.prompter();
    openai::Call call{};
    try {
      call = route.read(request.body, prompter, defaults_);
      ticket->resize(call.order.choices.size());
    } catch (const std::exception&) {
      ticket.reset();
      return exchange->respond(error_response(current_refusal(route.prompt_field)));
    }
    start_completion(
        engine_, std::move(call.order),
        openai::make_reply(std::move(call.form), model_.name, prompter.tokenizer(), exchange),
        std::move(ticket), log_);
  }

  HttpServer& http_;
  Generator& generator_;
  openai::ModelCard model_;
  AnswerOptions defaults_;
  Log log_;
  Guard guard_;
  Admission admission_;
  EngineThread engine_;
};

}  // namespace

void serve(const std::string& model, const ModelOptions& options, const AnswerOptions& defaults,
           const Settings& settings) {
  const Log& note = options.on_note;
  HttpServer http({settings.host, settings.port,
                   spare_connections + settings.sharing.parallel + settings.queue,
                   settings.client_timeout, note});
  if (!http.is_loopback() && !settings.access.api_key) {
    note(fmt::format(
        "Warning: anyone who can reach {} can use this server. Set --api-key or SLUICE_API_KEY.",
        settings.host));
  }
  Generator generator(model, options, settings.sharing);
  generator.prompter().check_thinking(defaults);
  if (!generator.prompter().has_chat_template())
    note("This model has no chat template, so only /v1/completions will answer.");
  Service service(http, generator, model, defaults, settings, settings.verbose ? note : nullptr);
  http.run(service, [&](const std::string& url) {
    note(fmt::format(
        "Listening on {0} (chat there, or give a client {0}/v1), for up to {1} tokens a request.",
        url, with_commas(generator.context())));
  });
}

}  // namespace sluice::server
