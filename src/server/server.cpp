#include "server/server.h"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "api/generator.h"
#include "base/error.h"
#include "base/machine.h"
#include "server/anthropic/reply.h"
#include "server/anthropic/request.h"
#include "server/metrics.h"
#include "server/openai/encoders.h"
#include "server/openai/reply.h"
#include "server/openai/responses_request.h"
#include "server/options.h"
#include "server/page.h"
#include "server/served_session.h"
#include "server/workers.h"
#include "text/chat/reply_grammar.h"

namespace sluice::server {
namespace {

// Beside those of requests that run or wait.
constexpr size_t spare_connections = 256;
constexpr uint64_t long_count_bytes = (uint64_t{1} << 20) * RequestMemory::bytes_a_body_byte;

struct CompletionRoute {
  std::string_view path;
  const char* prompt_field = "";
  const char* schema_field = "";
  Call (*read)(const Fields&, Generator&, const RequestContext&) = nullptr;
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

// The body is let go, and the request's claim grows by what its tree and the copies of that take.
Json take_body(HttpRequest& request) {
  constexpr size_t copies = 5;
  RequestMemory::Claim& claim = *request.memory;
  return parse_json(std::exchange(request.body, {}), "The body", request_limits,
                    [&](size_t bytes) { claim.await(claim.bytes() + copies * bytes); });
}

// The library's encoders take their memory from the requests'.
void limit_memory(Library& library, RequestMemory& memory, uint64_t recent_bytes) {
  library.limit_memory(
      [&memory](uint64_t bytes) {
        auto claim = std::make_shared<RequestMemory::Claim>(memory, true);
        claim->await(bytes);
        return claim;
      },
      recent_bytes);
}

class Service final : public HttpHandler {
 public:
  // With no generator, the model is an encoder.
  Service(const HttpServer& http, RequestMemory& memory, Generator* generator, Library& library,
          openai::ModelCard model, AnswerOptions defaults, const Settings& settings, Log log)
      : memory_(memory),
        generator_(generator),
        library_(library),
        model_(std::move(model)),
        defaults_(std::move(defaults)),
        log_(std::move(log)),
        guard_(settings.access, http.is_loopback()),
        admission_(settings.sharing.parallel, settings.queue) {
    if (generator) engine_.emplace(generator->load(), generator->sizing().headroom);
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
      return refusal(request, *refused);
    if (is_preflight) return HttpResponse{};
    const bool needs_generator = completion_route(request.path) || request.path == counting_path;
    if (needs_generator && !generator_)
      return refusal(
          request,
          {400, model_.name +
                    " is an encoder, which writes no text. Use /v1/embeddings or /v1/rerank."});
    if (needs_generator || encoder_route(request.path)) {
      if (request.method == "POST") return std::nullopt;
      return wrong_method(request, "POST");
    }
    std::optional<HttpResponse> response = resource(request.path);
    if (!response) {
      return refusal(
          request,
          {404,
           "There is no such route. An OpenAI client's base URL should end in /v1, and an "
           "Anthropic "
           "client's should not. The routes are /v1/chat/completions, /v1/completions, "
           "/v1/responses, /v1/messages, /v1/messages/count_tokens, /v1/embeddings, /v1/rerank, "
           "/v1/models, /health and /metrics."});
    }
    return request.method == "GET" || request.method == "HEAD" ? response
                                                               : wrong_method(request, "GET, HEAD");
  }

  // Each request is prepared on a thread of its own, so that none waits for another's conversion.
  void handle(HttpRequest request, std::shared_ptr<Exchange> exchange) override {
    const HttpRequest head{request.method, request.path, request.headers};
    try {
      auto ticket = std::make_shared<Admission::Ticket>(admission_);
      workers_.start(
          [this, request = std::move(request), exchange, ticket = std::move(ticket)]() mutable {
            if (exchange->client_has_left()) return;
            if (completion_route(request.path)) return start(request, exchange, std::move(ticket));
            HttpResponse response = answer_without_engine(request, *exchange);
            ticket->resize(0);
            exchange->respond(std::move(response));
          });
    } catch (const std::exception&) {
      exchange->respond(refusal(head, current_refusal()));
    }
  }

  RequestMemory& memory() override { return memory_; }

  // A refusal's message may quote the request, so it is not logged.
  HttpResponse refusal(const HttpRequest& request, const Refusal& refused) const override {
    if (log_)
      log_(fmt::format("Refused with status {} {}", refused.status,
                       refused.code.empty() ? "(the reply says why)" : refused.code));
    const bool is_anthropic =
        request.path.starts_with("/v1/messages") || request.headers.contains("anthropic-version");
    return is_anthropic ? anthropic::error_response(refused) : openai::error_response(refused);
  }

 private:
  HttpResponse wrong_method(const HttpRequest& request, const std::string& allowed) const {
    HttpResponse response = refusal(request, {405, "This route takes only " + allowed + "."});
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

  // For use on the request's own thread, once its body has been parsed.
  RequestContext context_for(const HttpRequest& request, const Exchange& exchange) const {
    RequestMemory::Claim& claim = *request.memory;
    return {defaults_,
            [&exchange, &claim](auto...) {
              if (exchange.client_has_left()) throw Abandoned();
              claim.check_resident();
            },
            // One matcher is counted from the start, so that a request waits before it compiles.
            [&claim, base = claim.bytes() + Constraint::usual_bytes](uint64_t bytes) {
              claim.await(std::max(claim.bytes(), base + bytes));
            }};
  }

  HttpResponse answer_without_engine(HttpRequest& request, const Exchange& exchange) {
    try {
      const Json body = take_body(request);
      if (const auto encode = encoder_route(request.path))
        return encode(Fields(body), library_, exchange, *request.memory);
      // It reads to the end of a word of any length, which takes more than any copies do.
      RequestMemory::Claim& claim = *request.memory;
      if (claim.bytes() > long_count_bytes) claim.await(4 * claim.bytes());
      return anthropic::count_tokens(Fields(body), *generator_, context_for(request, exchange));
    } catch (const std::exception&) {
      return refusal(request, current_refusal());
    }
  }

  void start(HttpRequest& request, const std::shared_ptr<Exchange>& exchange,
             std::shared_ptr<Admission::Ticket> ticket) {
    const CompletionRoute& route = *completion_route(request.path);
    Call call;
    Order& order = call.order;
    CacheScope scope;
    try {
      {
        const Json body = take_body(request);
        scope = read_cache_scope(Fields(body), guard_.tenant(request));
        call = route.read(Fields(body), *generator_, context_for(request, *exchange));
      }
      ticket->resize(order.choices.size());
      // A method still has its documents to index.
      if (!order.method) request.memory->await(order.bytes(ticket->places()));
    } catch (const std::exception&) {
      ticket.reset();
      return exchange->respond(refusal(request, current_refusal(route)));
    }

    const size_t width = ticket->places();
    const std::shared_ptr<Reply> reply = call.reply(model_.name, exchange);
    if (!order.note.empty()) reply->on_note(order.note);
    const auto completion = make_completion(order, reply, std::move(ticket), request.memory, log_);
    if (!order.method) {
      for (Request& choice : order.choices) choice.cache = scope;
      reply->on_sources(order.memory, {});
      return engine_->submit(std::move(order.choices), width, completion);
    }
    ServedSession session(*engine_, *completion, *reply, *request.memory);
    session.memory = order.memory;
    session.cache = scope;
    try {
      order.method(session);
    } catch (const std::exception&) {
      if (!completion->is_abandoned()) reply->on_error(current_refusal(route));
    }
  }

  RequestMemory& memory_;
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
  std::optional<RequestMemory> memory;
  Library library(options);
  const size_t tokens = library.encoder(model).max_tokens();
  const uint64_t most = options.memory_limit.value_or(resident_bytes() + available_memory());
  memory.emplace(request_bytes_within(most - std::min(most, resident_bytes())), most,
                 settings.client_timeout);
  limit_memory(library, *memory, 0);
  Service service(http, *memory, nullptr, library, {model, tokens, std::time(nullptr), "full"}, {},
                  settings, settings.verbose ? options.on_note : nullptr);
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
  if (!http.is_loopback() && settings.access.api_keys.empty()) {
    note(fmt::format(
        "Warning: anyone who can reach {} can use this server. Set --api-key or SLUICE_API_KEY.",
        settings.host));
  }
  std::optional<RequestMemory> memory;  // which outlives the encoders' claims
  std::optional<Generator> loaded;
  try {
    Sharing sharing = settings.sharing;
    sharing.encoder_bytes = Library(options).bytes_of_named_encoders();
    loaded.emplace(model, options, sharing, team);
  } catch (const IsEncoder&) {
    if (team) fail("{} is an encoder, which is not split. Serve it without mpirun.", model);
    return serve_encoder(http, model, options, settings);
  }
  Generator& generator = *loaded;
  generator.prompter().check_thinking(defaults);
  if (!generator.prompter().has_chat_template())
    note("This model has no chat template, so only /v1/completions will answer.");
  Library& library = generator.methods().library();
  const Sizing& sizing = generator.sizing();
  const uint64_t recent_bytes = sizing.request_bytes / recent_indices_share;
  memory.emplace(sizing.request_bytes - recent_bytes + sizing.encoder_bytes, sizing.most_resident,
                 settings.client_timeout);
  limit_memory(library, *memory, recent_bytes);
  if (options.memory == "hybrid") library.load_encoders();
  if (options.embedder) library.embedder();
  if (options.reranker) library.reranker();
  const size_t idle_tokens =
      sizing.idle_pages / std::max<size_t>(1, pages_a_block(generator.graph())) * page_slots;
  if (sizing.idle_pages < sizing.executor.pages && idle_tokens < generator.context()) {
    note(
        fmt::format("To leave memory to other programs, the cache keeps about {} tokens between "
                    "requests. Set --memory-limit to let it keep more.",
                    with_commas(idle_tokens)));
  }
  Service service(http, *memory, &generator, library,
                  {model, generator.context(), std::time(nullptr), options.memory}, defaults,
                  settings, settings.verbose ? note : nullptr);
  http.run(service, [&](const std::string& url) {
    note(fmt::format(
        "Listening on {0} (chat there, or give a client {0}/v1), for up to {1} tokens a request.",
        url, with_commas(generator.context())));
  });
}

}  // namespace sluice::server
