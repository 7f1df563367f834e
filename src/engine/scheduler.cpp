#include "engine/scheduler.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/sizes.h"
#include "runtime/footprint.h"

namespace sluice {
namespace {

// Other streams wait while a step reads from disk.
constexpr size_t disk_bytes_a_step = size_t{32} << 20;

// The oldest prompt gets at least one step in so many, however many shorter ones arrive.
constexpr size_t patience = 3;

}  // namespace

Scheduler::Scheduler(const Graph& graph, PageStore& store, const SchedulerSettings& settings)
    : graph_(graph),
      settings_(settings),
      disk_pages_a_step_(ceil_div(disk_bytes_a_step, store.page_bytes())),
      cost_(graph),
      pool_(settings.pages),
      cache_(graph, pool_, store, settings.spare_pages, settings.disk) {
  invariant(settings.max_running <= settings.max_rows, "a step has no row for every request");
}

void Scheduler::add(RequestId id, std::vector<Token> prompt, size_t longest) {
  invariant(
      !prompt.empty() && sequence_pages(graph_, longest, settings_.max_rows) <= pool_.capacity(),
      "a request could never run");
  requests_.push_back({id, std::move(prompt)});
}

void Scheduler::append(RequestId id, Token token) {
  std::ranges::find(requests_, id, &Request::id)->tokens.push_back(token);
}

void Scheduler::remove(RequestId id) {
  const auto request = std::ranges::find(requests_, id, &Request::id);
  if (request == requests_.end()) return;
  if (request->sequence) stop(*request);
  requests_.erase(request);
  for (Request& other : requests_) other.preempted = false;
}

void Scheduler::stop(Request& request) {
  cache_.remember(*request.sequence, request.read);
  request.sequence.reset();
  request.rows.reset();
  request.furthest = std::max(request.furthest, request.read);
  request.read = 0;
}

bool Scheduler::preempt_younger_than(const Request& request) {
  for (auto other = requests_.rbegin(); &*other != &request; ++other) {
    if (!other->sequence || other->sequence->tokens().empty()) continue;
    stop(*other);
    other->preempted = true;
    ++preemptions_;
    return true;
  }
  return false;
}

Scheduler::Load Scheduler::load() const {
  const size_t running = std::ranges::count_if(
      requests_, [](const Request& request) { return request.sequence != nullptr; });
  return {running, requests_.size() - running, pool_.in_use(), preemptions_};
}

void Scheduler::start_waiting() {
  size_t running = load().running;
  for (Request& request : requests_) {
    if (request.sequence || request.preempted || running == settings_.max_running) continue;
    request.sequence = std::make_unique<Sequence>(graph_, pool_);
    ++running;
  }
}

// Returns whether the request should now be run, which it need not while the disk has more.
bool Scheduler::skip_cached(Request& request, size_t& disk_pages) {
  // The last token is always run, for its logits.
  const auto tokens = std::span(request.tokens).first(request.tokens.size() - 1);
  for (;;) {
    const PrefixCache::Shortcut shortcut = cache_.find(*request.sequence, tokens, disk_pages);
    if (shortcut.length == request.read) return !shortcut.goes_on;
    if (shortcut.pages > pool_.available()) {
      if (!preempt_younger_than(request)) return true;
    } else if (cache_.take(shortcut, *request.sequence, tokens)) {
      disk_pages -= std::min(disk_pages, shortcut.disk_pages);
      request.reused += std::max(shortcut.length, request.furthest) - request.furthest;
      request.read = shortcut.length;
      request.jumped = true;
      return !shortcut.goes_on;
    }
  }
}

// Returns the prompts that have rows to run.
std::vector<Scheduler::Request*> Scheduler::skip_cached() {
  std::vector<Request*> prompts;
  size_t disk_pages = disk_pages_a_step_;
  for (Request& request : requests_) {
    if (request.sequence && request.unread() > 1 && skip_cached(request, disk_pages) &&
        request.unread() > 1)
      prompts.push_back(&request);
  }
  return prompts;
}

// Takes fewer rows, or none, if older requests hold the pages.
void Scheduler::place(Request& request, size_t rows) {
  Sequence& sequence = *request.sequence;
  while (sequence.pages_to_extend(rows) > pool_.available()) {
    if (!preempt_younger_than(request)) --rows;
  }
  if (rows == 0) return;
  cache_.free_pages(sequence.pages_to_extend(rows));
  request.rows = sequence.extend(std::span(request.tokens).subspan(request.read, rows),
                                 rows == request.unread() ? 1 : 0);
}

// Such a request does better to wait, and take the block from the cache.
bool Scheduler::repeats_a_placed_prompt(const Request& request) const {
  const auto block_end = static_cast<ptrdiff_t>(round_up(request.read + 1, page_slots));
  return std::ranges::any_of(requests_, [&](const Request& other) {
    return other.rows && other.unread() > 1 && std::cmp_less(other.read, block_end) &&
           std::ranges::mismatch(request.tokens, other.tokens).in1 - request.tokens.begin() >=
               block_end;
  });
}

void Scheduler::place_prompts(std::vector<Request*> prompts, Budget budget) {
  if (prompts.empty()) return;
  const Request* oldest = prompts.front();
  std::ranges::sort(
      prompts.begin() + (passed_over_ >= patience ? 1 : 0), prompts.end(), {},
      [](const Request* request) { return std::pair(request->unread(), request->id); });
  for (Request* request : prompts) {
    if (!request->sequence || repeats_a_placed_prompt(*request)) continue;
    auto [total_rows, prompt_rows, work] = placed();
    size_t rows = 0;
    for (; rows < std::min(request->unread(), settings_.max_rows - total_rows); ++rows) {
      work += cost_.at(request->read + rows);
      if (work > budget.work && prompt_rows + rows >= budget.rows) break;
    }
    place(*request, rows);
  }
  passed_over_ = oldest->rows ? 0 : passed_over_ + 1;
}

Scheduler::Size Scheduler::placed() const {
  Size size;
  for (const Request& request : requests_) {
    if (!request.rows) continue;
    size.rows += request.rows->rows();
    if (request.unread() > 1) size.prompt_rows += request.rows->rows();
    size.work += request.rows->logit_rows * cost_.of_logits();
    for (const uint32_t position : request.rows->positions) size.work += cost_.at(position);
  }
  return size;
}

Scheduler::Step Scheduler::next(Budget budget) {
  start_waiting();
  std::vector<Request*> prompts = skip_cached();
  for (Request& request : requests_) {
    if (request.sequence && request.unread() == 1) place(request, 1);
  }
  place_prompts(std::move(prompts), budget);

  Step step{.size = placed()};
  for (Request& request : requests_) {
    if (!request.sequence || !(request.rows || request.jumped)) continue;
    step.progress.push_back({request.id, request.rows ? request.rows->rows() : 0,
                             request.sequence->tokens().size(), request.reused,
                             request.rows && request.rows->logit_rows > 0});
    if (request.rows) step.batch.groups.push_back(std::move(*request.rows));
    request.rows.reset();
  }
  return step;
}

void Scheduler::finish_step() {
  for (Request& request : requests_) {
    if (!request.sequence) continue;
    const size_t before = std::exchange(request.read, request.sequence->tokens().size());
    if (std::exchange(request.jumped, false) || request.read / page_slots > before / page_slots)
      cache_.remember(*request.sequence, request.read / page_slots * page_slots);
    request.sequence->slide_windows();
    request.furthest = std::max(request.furthest, request.read);
  }
}

}  // namespace sluice
