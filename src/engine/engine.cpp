#include "engine/engine.h"

#include <algorithm>

#include "base/error.h"

namespace sluice {

Engine::Engine(const Graph& graph, const Tokenizer& tokenizer, Executor& executor,
               const ExecutorSettings& settings)
    : graph_(graph),
      tokenizer_(tokenizer),
      executor_(executor),
      scheduler_(graph, settings.pages, settings.max_rows) {}

RequestId Engine::submit(Request request) {
  invariant(request.max_tokens > 0, "a request wants no tokens");
  Generation generation{.history = request.prompt,
                        .detokenizer = Detokenizer(tokenizer_, request.starts_text),
                        .stops = StopFilter(request.stop_strings)};
  if (request.thinking_budget)
    generation.thinking.emplace(tokenizer_, request.prompt, *request.thinking_budget);
  // The last token is never run.
  scheduler_.add(next_id_, request.prompt, request.prompt.size() + request.max_tokens - 1);
  generation.request = std::move(request);
  running_.emplace(next_id_, std::move(generation));
  return next_id_++;
}

std::string Engine::cancel(RequestId id) {
  auto entry = running_.extract(id);
  if (!entry) return "";
  scheduler_.remove(id);
  Generation& generation = entry.mapped();
  if (generation.stops.stopped()) return "";
  const std::string rest = generation.stops.push(generation.detokenizer.finish());
  return rest + generation.stops.finish();
}

std::vector<Event> Engine::step() {
  const Scheduler::Step step = scheduler_.next();
  std::vector<Event> events;
  if (step.progress.empty()) return events;
  std::span<const float> logits = executor_.run(step.batch);
  for (const Scheduler::Progress& progress : step.progress) {
    events.push_back({progress.id, progress.tokens_read});
    if (!progress.has_logits) continue;
    choose_token(logits.first(graph_.vocabulary()), events.back());
    logits = logits.subspan(graph_.vocabulary());
  }
  return events;
}

void Engine::choose_token(std::span<const float> logits, Event& event) {
  auto& [request, history, detokenizer, stops, thinking] = running_.at(event.id);
  const double normaliser = log_normaliser(logits);
  const std::optional<Token> forced = thinking ? thinking->forced() : std::nullopt;
  const Token token = forced ? *forced : sample(logits, request.sampling, history);
  if (thinking) thinking->advance(token);
  history.push_back(token);
  event.token = token;
  event.logprob = logits[token] - normaliser;

  const bool ends_turn = std::ranges::count(request.stop_tokens, token) > 0;
  if (!ends_turn) event.text = stops.push(detokenizer.push(token));
  if (ends_turn || stops.stopped()) {
    event.finish = Finish::stop;
  } else if (history.size() == request.prompt.size() + request.max_tokens) {
    event.finish = Finish::length;
  }
  if (event.finish) {
    event.text += cancel(event.id);
  } else {
    scheduler_.append(event.id, token);
  }
}

}  // namespace sluice
