#include "engine/engine.h"

#include <algorithm>

#include "base/error.h"
#include "base/stopwatch.h"

namespace sluice {
namespace {

// A step's target time, and the prompt rows below which it would do little but read the weights.
struct Pace {
  double seconds;
  size_t rows;
};
constexpr Pace in_company = {0.15, 8};
constexpr Pace alone = {0.3, 24};

}  // namespace

Engine::Engine(const Graph& graph, const Tokenizer& tokenizer, Executor& executor,
               const EngineSettings& settings)
    : graph_(graph),
      tokenizer_(tokenizer),
      executor_(executor),
      scheduler_(graph, executor, settings.scheduler),
      settings_(settings) {}

RequestId Engine::submit(Request request) {
  invariant(request.max_tokens > 0, "a request wants no tokens");
  const size_t prompt_tokens = request.prompt.size();
  Generation generation(tokenizer_, request);
  // The last token is never run.
  scheduler_.add(next_id_, std::move(request.prompt), prompt_tokens + request.max_tokens - 1,
                 request.prefill, std::move(request.given), request.glimpse, request.cache);
  running_.emplace(
      next_id_,
      Running{prompt_tokens, std::move(generation), request.glimpse != Glimpse::none,
              Drafter(settings_.speculation.value_or(Speculation()), absorbs_rows(graph_))});
  return next_id_++;
}

std::string Engine::cancel(RequestId id) {
  auto entry = running_.extract(id);
  if (!entry) return "";
  scheduler_.remove(id);
  return entry.mapped().generation.flush();
}

Scheduler::Budget Engine::budget() const {
  if (!settings_.paced && !idle()) return {};
  // A request may come at any moment of the backlog's step.
  const Pace pace = running_.size() == 1 ? alone : in_company;
  return {pacer_.work_in(pace.seconds), pace.rows};
}

// Nothing if the next step is not one that could check a draft.
std::optional<std::vector<Token>> Engine::propose() {
  if (!settings_.speculation || idle()) return std::nullopt;
  Running& running = running_.begin()->second;
  const size_t room =
      scheduler_.draft_room(std::min(max_draft, running.generation.tokens_left() - 1));
  if (room == 0) return std::nullopt;
  return running.drafter.propose(running.generation, room);
}

Event Engine::event_for(const Scheduler::Progress& progress, double seconds) {
  Running& running = running_.at(progress.id);
  Event event{.id = progress.id,
              .tokens_read = std::min(progress.tokens_read, running.prompt_tokens),
              .cached_tokens = std::min(progress.tokens_reused, running.prompt_tokens - 1),
              .survival = progress.survival,
              .prompt_tokens = running.prompt_tokens - running.generation.resumed()};
  if (!progress.has_logits)
    event.seconds_left = running.countdown.seconds_left(progress.work, progress.work_left, seconds);
  return event;
}

std::vector<Event> Engine::step() {
  const std::optional<std::vector<Token>> draft = propose();
  const Scheduler::Step step = scheduler_.next(budget(), draft.value_or(std::vector<Token>()));
  const Stopwatch watch;
  std::span<const float> logits;
  if (step.size.rows > 0) logits = executor_.run(step.batch);
  std::vector<Event> events;
  auto glimpse = executor_.glimpses().begin();
  for (const Scheduler::Progress& progress : step.progress) {
    Event& event = events.emplace_back(event_for(progress, watch.seconds()));
    if (!progress.has_logits) continue;
    if (running_.at(event.id).wants_glimpse) event.glimpse = *glimpse++;
    choose_token(logits, event);
  }
  if (draft) check_draft(*draft, logits, watch.seconds(), events);
  scheduler_.finish_step(executor_.attention_shares());
  for (const Event& event : events) {
    if (event.is_last()) {
      cancel(event.id);
    } else if (event.output) {
      scheduler_.append(event.id, event.output->chosen.token);
    }
  }
  if (step.size.prompt_rows >= in_company.rows) pacer_.observe(step.size.work, watch.seconds());
  return events;
}

// Takes one row from the front of `logits`.
void Engine::choose_token(std::span<const float>& logits, Event& event) {
  try {
    event.output = running_.at(event.id).generation.choose(logits.first(graph_.vocabulary()));
  } catch (const Error&) {
    event.error = std::current_exception();
  }
  logits = logits.subspan(graph_.vocabulary());
}

// Each token is chosen as in plain decoding. A right guess only means that its row is already run.
void Engine::check_draft(std::span<const Token> draft, std::span<const float> logits,
                         double seconds, std::vector<Event>& events) {
  size_t accepted = 0;
  for (; accepted < draft.size(); ++accepted) {
    Event event = events.back();
    if (event.is_last() || event.output.value().chosen.token != draft[accepted]) break;
    event.output.reset();
    choose_token(logits, events.emplace_back(std::move(event)));
  }
  scheduler_.reject(draft.size() - accepted);
  events[0].drafted = draft.size();
  events[0].accepted = accepted;
  Running& running = running_.at(events[0].id);
  if (!events.back().is_last())
    running.drafter.learn(running.generation.history(), accepted, seconds);
}

}  // namespace sluice
