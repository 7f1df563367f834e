#include "server/served_session.h"

#include <deque>

namespace sluice::server {
namespace {

// Carries a request's events from the engine's thread.
class Feed final : public EngineThread::Job {
 public:
  void on_event(size_t, const Event& event) override {
    const std::lock_guard lock(mutex_);
    events_.push_back(event);
    arrival_.notify_one();
  }

  bool is_abandoned() const override { return is_closed_; }
  void close() { is_closed_ = true; }

  // Nothing if none comes soon.
  std::optional<Event> next() {
    std::unique_lock lock(mutex_);
    if (!arrival_.wait_for(lock, std::chrono::milliseconds(100), [&] { return !events_.empty(); }))
      return std::nullopt;
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrival_;
  std::deque<Event> events_;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace

void ServedSession::run(Request request, const Listener& listener) {
  const auto feed = std::make_shared<Feed>();
  const std::unique_ptr<Feed, void (*)(Feed*)> closer(feed.get(),
                                                      [](Feed* open) { open->close(); });
  request.cache = cache;
  engine_.submit({std::move(request)}, 1, feed);
  while (!completion_.is_abandoned()) {
    const std::optional<Event> event = feed->next();
    if (event && event->error) completion_.on_event(0, *event);
    if (event && !event->error && (!listener(*event) || event->is_last())) return;
  }
  throw Abandoned();
}

void ServedSession::show(const Event& event) {
  if (event.is_last()) reply_.on_sources(memory, sources);
  completion_.on_event(0, event);
}

void ServedSession::progress(std::string_view what, uint64_t done, uint64_t total) {
  if (completion_.is_abandoned()) throw Abandoned();
  claim_.check_resident();
  reply_.on_work(what, done, total);
}

}  // namespace sluice::server
