#include "engine/engine_thread.h"

#include <utility>

namespace sluice {

EngineThread::EngineThread(Engine& engine) : engine_(engine), thread_([this] { run(); }) {}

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

// Waits while there is nothing to do. False when it is time to stop.
bool EngineThread::admit_arrivals() {
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [&] {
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
    return engine_.step();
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
