#include "engine/engine_thread.h"

#include <utility>

#include "base/machine.h"

namespace sluice {

namespace {

constexpr std::chrono::duration<double> between_memory_checks(0.5);

}  // namespace

EngineThread::EngineThread(Engine& engine, uint64_t headroom)
    : engine_(engine), headroom_(headroom), thread_([this] { run(); }) {}

EngineThread::~EngineThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void EngineThread::submit(std::vector<Request> requests, size_t width,
                          const std::shared_ptr<Job>& job) {
  const std::lock_guard lock(mutex_);
  arrivals_.push_back(std::make_shared<Submission>(Submission{job, std::move(requests), width}));
  ++statistics_.load.waiting;
  wake_.notify_one();
}

void EngineThread::start_next(const std::shared_ptr<Submission>& submission) {
  if (submission->started == submission->requests.size()) return;
  const size_t index = submission->started++;
  members_.emplace(engine_.submit(std::move(submission->requests[index])),
                   Member{submission, index});
}

EngineThread::Statistics EngineThread::statistics() const {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

void EngineThread::run() {
  while (admit_arrivals()) {
    std::erase_if(members_, [&](const auto& member) {
      const bool abandoned = member.second.submission->job->is_abandoned();
      if (abandoned) engine_.cancel(member.first);
      return abandoned;
    });
    const std::vector<Event> events = step();
    // First, so that whoever gets an answer finds it counted.
    count(events);
    for (const Event& event : events) {
      const Member& member = members_.at(event.id);
      member.submission->job->on_event(member.index, event);
      if (!event.is_last()) continue;
      start_next(member.submission);
      members_.erase(event.id);
    }
  }
  for (const auto& [id, member] : members_) engine_.cancel(id);
  members_.clear();
}

// Waits a while if there is nothing to do. False when it is time to stop.
bool EngineThread::admit_arrivals() {
  std::unique_lock lock(mutex_);
  wake_.wait_for(lock, between_memory_checks, [&] {
    return stopping_ || !arrivals_.empty() || !members_.empty() || engine_.has_backlog();
  });
  if (stopping_) return false;
  auto arrivals = std::exchange(arrivals_, {});
  lock.unlock();
  for (const auto& submission : arrivals) {
    for (size_t i = 0; i < submission->width; ++i) start_next(submission);
  }
  return true;
}

// A step that fails, as for lack of memory, ends its requests and not the process.
std::vector<Event> EngineThread::step() {
  try {
    std::vector<Event> events;
    if (!engine_.idle() || engine_.has_backlog()) events = engine_.step();
    release_memory();
    return events;
  } catch (const std::exception&) {
    std::vector<Event> events;
    for (const auto& [id, member] : members_) {
      engine_.cancel(id);
      events.push_back({.id = id, .error = std::current_exception()});
    }
    engine_.drop_backlog();
    return events;
  }
}

void EngineThread::release_memory() {
  uint64_t wanted = 0;
  if (headroom_ > 0 && since_memory_check_.seconds() >= between_memory_checks.count()) {
    since_memory_check_ = {};
    wanted = headroom_ - std::min(headroom_, available_memory());
  }
  if (wanted > 0 || (engine_.idle() && !engine_.has_backlog())) engine_.release_memory(wanted);
}

void EngineThread::count(std::span<const Event> events) {
  const std::lock_guard lock(mutex_);
  statistics_.load = engine_.load();
  statistics_.load.waiting += arrivals_.size();
  for (const Event& event : events) {
    if (!event.output) continue;
    ++statistics_.generated_tokens;
    statistics_.drafted_tokens += event.drafted;
    statistics_.accepted_tokens += event.accepted;
    if (std::exchange(members_.at(event.id).has_answered, true)) continue;
    statistics_.prompt_tokens += event.tokens_read;
    statistics_.cached_tokens += event.cached_tokens;
  }
}

}  // namespace sluice
