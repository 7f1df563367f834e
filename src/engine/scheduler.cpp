#include "engine/scheduler.h"

#include <algorithm>
#include <utility>

#include "engine/auto_prefill.h"

namespace sluice {
namespace {

using Kind = Stretch::Kind;

// Other streams wait while a step reads from disk.
constexpr size_t disk_bytes_a_step = size_t{32} << 20;

// The oldest prompt gets at least one step in so many, however many shorter ones arrive.
constexpr size_t patience = 3;

constexpr size_t max_backlog = 16;

}  // namespace

Scheduler::Scheduler(const Graph& graph, PageStore& store, const SchedulerSettings& settings)
    : graph_(graph),
      settings_(settings),
      disk_pages_a_step_(ceil_div(disk_bytes_a_step, store.layout().bytes)),
      dense_slots_(graph.dense_slots()),
      cost_(graph),
      pool_(store, settings.pages),
      cache_(graph, pool_, settings.spare_pages, settings.disk) {
  invariant(settings.max_running <= settings.max_rows, "a step has no row for every request");
}

bool Scheduler::Request::is_decoding() const {
  const Stretch ahead = next();
  return ahead.kind == Kind::whole && ahead.first_slot + 1 == tokens.size();
}

// Held rows take pages that a dense request was not promised. They are gone before its answer.
bool Scheduler::can_stage(size_t prompt_tokens) const {
  const size_t pages = sequence_pages(graph_, pool_.layout(), prompt_tokens, settings_.max_rows) +
                       staging_pages(pool_.layout(), prompt_tokens);
  return graph_.first_drop_layer() && pages <= pool_.capacity();
}

void Scheduler::add(RequestId id, std::vector<Token> prompt, size_t longest, const Prefill& prefill,
                    std::vector<GivenRow> given, Glimpse glimpse, CacheScope scope) {
  invariant(!prompt.empty() && sequence_pages(graph_, pool_.layout(), longest,
                                              settings_.max_rows) <= pool_.capacity(),
            "a request could never run");
  if (!requests_.empty() && requests_.front().is_backlog) {
    stop(requests_.front());
    backlog_.push_back(std::move(requests_.front()));
    requests_.clear();
  }
  const size_t length = prompt.size();
  Request& request = requests_.emplace_back(Request{id, std::move(prompt), length, scope.salt});
  if (can_stage(length)) request.sparse = sparse_prompt(prefill, length);
  request.shared_end = given.empty() ? std::max(length, dense_slots_) : given[0].position;
  if (!scope.is_enabled) request.shared_end = 0;
  request.given = std::move(given);
  request.glimpse = glimpse;
  request.is_automatic = prefill.mode == PrefillMode::automatic;
  request.is_undecided = request.is_automatic && request.sparse;
}

void Scheduler::append(RequestId id, Token token) {
  std::ranges::find(requests_, id, &Request::id)->tokens.push_back(token);
}

void Scheduler::remove(RequestId id) {
  const auto request = std::ranges::find_if(
      requests_, [&](const Request& other) { return other.id == id && !other.is_backlog; });
  if (request == requests_.end()) return;
  const bool was_answered = request->tokens.size() > request->prompt_tokens ||
                            (request->reading && request->next().rows == 0);
  if (request->reading) stop(*request);
  if (request->is_automatic && request->sparse && was_answered && request->shared_end > 0) {
    const auto prompt_of = [](const Request& of) {
      return std::span(of.tokens).first(of.prompt_tokens);
    };
    std::erase_if(backlog_, [&](const Request& other) {
      return other.salt == request->salt &&
             std::ranges::equal(prompt_of(other), prompt_of(*request));
    });
    if (backlog_.size() == max_backlog) backlog_.pop_front();
    backlog_.push_back({.tokens = std::move(request->tokens),
                        .prompt_tokens = request->prompt_tokens,
                        .salt = request->salt,
                        .is_backlog = true});
  }
  requests_.erase(request);
  for (Request& other : requests_) other.preempted = false;
}

void Scheduler::drop_backlog() {
  backlog_.clear();
  std::erase_if(requests_, [](const Request& request) { return request.is_backlog; });
}

void Scheduler::release_memory(uint64_t bytes_wanted) {
  size_t kept = settings_.spare_pages;
  if (bytes_wanted > 0) {
    kept = std::min(kept, pool_.spare());
    kept -= std::min(kept, ceil_div(bytes_wanted, pool_.layout().bytes));
  }
  cache_.shrink(kept);
}

void Scheduler::stop(Request& request) {
  // A step that failed may have left a recurrent state half written.
  const bool is_in_a_step = request.stretch && !request.rows;
  if (request.is_shareable(request.read) && !is_in_a_step)
    cache_.inherit(request.owner(), request.reading->sequence(), request.read);
  request.reading.reset();
  request.rows.reset();
  request.stretch.reset();
  request.furthest = std::max(request.furthest, std::exchange(request.read, {}).tokens);
}

bool Scheduler::preempt_younger_than(const Request& request) {
  for (auto other = requests_.rbegin(); &*other != &request; ++other) {
    if (!other->reading || other->reading->sequence().tokens().empty()) continue;
    stop(*other);
    other->preempted = true;
    ++preemptions_;
    return true;
  }
  return false;
}

Scheduler::Load Scheduler::load() const {
  Load load{
      .pages_in_use = pool_.in_use(), .preemptions = preemptions_, .backlog = backlog_.size()};
  for (const Request& request : requests_)
    ++(request.is_backlog ? load.backlog : request.reading ? load.running : load.waiting);
  return load;
}

void Scheduler::start_waiting() {
  // The newest is the likeliest to have another turn.
  if (requests_.empty() && !backlog_.empty()) {
    requests_.push_back(std::move(backlog_.back()));
    backlog_.pop_back();
  }
  size_t running = load().running;
  for (Request& request : requests_) {
    if (request.reading || request.preempted || running == settings_.max_running) continue;
    if (std::exchange(request.is_undecided, false) &&
        !sparse_is_sooner(cache_, cost_, Sequence(graph_, pool_), request.owner(), *request.sparse))
      request.sparse.reset();
    request.reading =
        std::make_unique<Reading>(graph_, pool_, request.sparse ? &*request.sparse : nullptr);
    ++running;
  }
}

// Returns whether the request should now be run, which it need not while the disk has more.
bool Scheduler::skip(Request& request, PrefixCache::Aim aim, size_t& disk_pages) {
  Sequence& sequence = request.reading->sequence();
  for (;;) {
    aim.disk_pages = disk_pages;
    PrefixCache::Shortcut shortcut = cache_.find(sequence, aim);
    request.fork = std::max(request.fork, shortcut.known);
    const bool goes_on = shortcut.goes_on;
    if (!shortcut.length) return !goes_on;
    if (shortcut.pages > pool_.available()) {
      if (!preempt_younger_than(request)) return true;
      continue;
    }
    disk_pages -= std::min(disk_pages, shortcut.disk_pages);
    if (!cache_.take(std::move(shortcut), sequence, aim)) continue;
    request.read = sequence.extent();
    request.reused += std::max(request.read.tokens, request.furthest) - request.furthest;
    request.furthest = std::max(request.furthest, request.read.tokens);
    request.jumped = true;
    return !goes_on;
  }
}

// First in every layer, and then in the shallow ones alone.
bool Scheduler::skip_cached(Request& request, size_t& disk_pages) {
  if (request.reading->has_selected() || request.read.tokens >= request.shared_end) return true;
  // The last token is always run: for its logits, or to end the first stage.
  const size_t end = request.sparse ? request.prompt_tokens : request.tokens.size();
  const auto tokens = std::span(request.tokens).first(std::min(end - 1, request.shared_end));
  const size_t lead = request.sparse ? request.sparse->lead : tokens.size();
  if (request.read.exact < lead &&
      !skip(request, {request.owner(), tokens.first(lead)}, disk_pages))
    return false;
  const bool can_hold = request.sparse ? request.read.exact == lead : can_stage(end);
  return !can_hold || skip(request, {request.owner(), tokens, request.read.exact}, disk_pages);
}

// Returns the prompts that have rows to run.
std::vector<Scheduler::Request*> Scheduler::skip_cached() {
  std::vector<Request*> prompts;
  size_t disk_pages = disk_pages_a_step_;
  for (Request& request : requests_) {
    if (request.reading && !request.is_decoding() && skip_cached(request, disk_pages) &&
        !request.is_decoding())
      prompts.push_back(&request);
  }
  return prompts;
}

// A recurrent state is kept where a later prompt is likely to part from this one: where this one
// parted from others, after its lead, and ever more densely towards its end.
size_t Scheduler::next_snapshot(const Request& request, size_t after) const {
  size_t next = SIZE_MAX;
  if (pool_.layout().state_pages == 0) return next;
  const auto consider = [&](size_t point) { next = point > after ? std::min(next, point) : next; };
  consider(request.fork);
  if (request.sparse) consider(request.sparse->lead);
  const size_t last = (request.prompt_tokens - 1) / page_slots;
  for (size_t back = 0; back < last; back = std::max<size_t>(1, 4 * back))
    consider((last - back) * page_slots);
  return next;
}

// Takes fewer rows, or none, if older requests hold the pages.
void Scheduler::place(Request& request, size_t rows) {
  Reading& reading = *request.reading;
  Stretch stretch = request.next();
  if (!reading.has_selected())
    rows = std::min(rows, next_snapshot(request, stretch.first_slot) - stretch.first_slot);
  while (reading.pages_for(request.tokens, rows) > pool_.available()) {
    if (!preempt_younger_than(request)) --rows;
  }
  if (rows == 0) return;
  cache_.free_pages(reading.pages_for(request.tokens, rows));
  request.rows = reading.take(request.tokens, rows);
  RowGroup& group = *request.rows;
  if (request.is_backlog) {
    group.logit_rows = 0;
  } else {
    group.picking_rows = std::ranges::count_if(
        group.positions, [&](size_t position) { return position >= request.prompt_tokens; });
  }
  if (group.positions[0] < request.prompt_tokens) group.given = request.given;
  if (group.logit_rows > 0) group.glimpse = request.glimpse;
  stretch.rows = rows;
  request.stretch = stretch;
}

size_t Scheduler::draft_room(size_t most) const {
  if (requests_.size() != 1) return 0;
  const Request& request = requests_.front();
  if (!request.reading || request.tokens.size() == request.prompt_tokens ||
      request.glimpse != Glimpse::none || !request.is_decoding())
    return 0;
  size_t room = std::min(most, settings_.max_rows - 1);
  while (room > 0 && request.reading->pages_for_draft(room) > pool_.available()) --room;
  return room;
}

void Scheduler::place_draft(Request& request, std::span<const Token> draft) {
  request.stretch = request.next();
  request.stretch->rows += draft.size();
  cache_.free_pages(request.reading->pages_for_draft(draft.size()));
  request.rows = request.reading->take_draft(request.tokens.back(), draft);
}

void Scheduler::reject(size_t rows) {
  Request& request = requests_.front();
  request.reading->reject(rows);
  Stretch& stretch = request.stretch.value();
  stretch.rows = request.reading->sequence().tokens().size() - stretch.first_slot;
}

// Such a request does better to wait, and take the blocks from the cache.
bool Scheduler::repeats_a_placed_prompt(const Request& request) const {
  if (request.reading->has_selected() || !request.given.empty() || request.shared_end == 0)
    return false;
  const Stretch ours = request.next();
  return std::ranges::any_of(requests_, [&](const Request& other) {
    if (!other.stretch || other.stretch->kind != ours.kind || other.reading->has_selected() ||
        other.salt != request.salt || other.shared_end == 0)
      return false;
    const size_t common =
        std::ranges::mismatch(request.tokens, other.tokens).in1 - request.tokens.begin();
    const size_t blocks_end = std::min(common, other.prompt_tokens) / page_slots * page_slots;
    return ours.first_slot < blocks_end && other.stretch->first_slot < blocks_end;
  });
}

void Scheduler::place_prompts(std::vector<Request*> prompts, Budget budget) {
  std::erase_if(prompts, [](const Request* request) { return !request->reading; });
  if (prompts.empty()) return;
  const Request* oldest = prompts.front();
  std::ranges::sort(prompts.begin() + (passed_over_ >= patience ? 1 : 0), prompts.end(), {},
                    [](const Request* request) {
                      return std::pair(request->tokens.size() - request->reading->progress(),
                                       request->id);
                    });
  for (Request* request : prompts) {
    if (!request->reading || repeats_a_placed_prompt(*request)) continue;
    auto [total_rows, prompt_rows, work] = placed();
    const Stretch stretch = request->next();
    size_t rows = 0;
    for (; rows < std::min(stretch.rows, settings_.max_rows - total_rows); ++rows) {
      work += cost_.of_row(stretch, rows);
      if (work > budget.work && prompt_rows + rows >= budget.rows) break;
    }
    place(*request, rows);
  }
  passed_over_ = oldest->rows ? 0 : passed_over_ + 1;
}

double Scheduler::work_of(const Request& request) const {
  if (!request.rows) return 0;
  double work = request.rows->logit_rows * cost_.of_logits();
  for (size_t row = 0; row < request.rows->rows(); ++row)
    work += cost_.of_row(*request.stretch, row);
  return work;
}

Scheduler::Size Scheduler::placed() const {
  Size size;
  for (const Request& request : requests_) {
    if (!request.rows) continue;
    const size_t rows = request.rows->rows();
    size.rows += rows;
    if (rows > request.rows->logit_rows) size.prompt_rows += rows;
    size.work += work_of(request);
  }
  return size;
}

Scheduler::Step Scheduler::next(Budget budget, std::span<const Token> draft) {
  start_waiting();
  std::vector<Request*> prompts = skip_cached();
  for (Request& request : requests_) {
    if (!request.reading || !request.is_decoding()) continue;
    draft.empty() ? place(request, 1) : place_draft(request, draft);
  }
  place_prompts(std::move(prompts), budget);

  Step step{.size = placed()};
  for (Request& request : requests_) {
    if (!request.reading || !(request.rows || request.jumped)) continue;
    const bool has_logits = request.rows && request.rows->logit_rows > 0;
    if (!request.is_backlog) {
      step.progress.push_back(
          {request.id, request.rows ? request.rows->rows() : 0,
           has_logits ? request.tokens.size() : request.reading->progress(), request.reused,
           has_logits, request.reading->survival(), work_of(request),
           has_logits ? 0 : request.reading->work_left(cost_, request.tokens.size())});
    }
    if (request.rows) step.batch.groups.push_back(std::move(*request.rows));
    request.rows.reset();
  }
  return step;
}

void Scheduler::finish_step(Request& request, std::span<const float>& shares) {
  const std::optional<Stretch> stretch = std::exchange(request.stretch, {});
  bool has_news = std::exchange(request.jumped, false);
  std::optional<size_t> snapshot;
  if (stretch) {
    const size_t end = stretch->first_slot + stretch->rows;
    has_news |= end / page_slots > stretch->first_slot / page_slots;
    if (end == next_snapshot(request, stretch->first_slot)) snapshot = end;
  }
  if (has_news && request.is_shareable(request.reading->sequence().extent()))
    cache_.remember(request.owner(), request.reading->sequence(), snapshot);
  request.reading->finish(shares);
  request.read = request.reading->sequence().extent();
  request.furthest = std::max(request.furthest, request.read.tokens);
}

void Scheduler::finish_step(std::span<const float> shares) {
  for (Request& request : requests_) {
    if (request.reading) finish_step(request, shares);
  }
  if (!requests_.empty() && requests_.front().is_backlog && requests_.front().next().rows == 0) {
    stop(requests_.front());
    requests_.clear();
  }
}

}  // namespace sluice
