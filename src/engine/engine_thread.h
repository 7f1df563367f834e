#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/stopwatch.h"
#include "engine/engine.h"

namespace sluice {

// Steps an engine on a thread of its own. Any thread may call these, and none waits for a step.
class EngineThread {
 public:
  // Requests that are answered together. It is called on the engine's thread.
  class Job {
   public:
    virtual ~Job() = default;

    // `index` is the request's place in the job.
    virtual void on_event(size_t index, const Event& event) = 0;

    // Asked before each step. Once it is true, the requests are cancelled.
    virtual bool is_abandoned() const = 0;
  };

  struct Statistics {
    Scheduler::Load load;
    uint64_t prompt_tokens = 0;  // these count from the start
    uint64_t cached_tokens = 0;
    uint64_t generated_tokens = 0;
    uint64_t drafted_tokens = 0;
    uint64_t accepted_tokens = 0;
  };

  // While the system has less than `headroom` bytes available, the prefix cache gives way.
  explicit EngineThread(Engine& engine, uint64_t headroom = 0);
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;

  // Cancels what is left.
  ~EngineThread();

  // At most `width` of the requests are in the engine at once, and the rest follow as they end.
  void submit(std::vector<Request> requests, size_t width, const std::shared_ptr<Job>& job);
  Statistics statistics() const;

 private:
  struct Submission {
    std::shared_ptr<Job> job;
    std::vector<Request> requests;
    size_t width;
    size_t started = 0;
  };
  struct Member {
    std::shared_ptr<Submission> submission;
    size_t index;
    bool has_answered = false;
  };

  void start_next(const std::shared_ptr<Submission>& submission);
  void run();
  bool admit_arrivals();
  std::vector<Event> step();
  void release_memory();
  void count(std::span<const Event> events);

  Engine& engine_;
  uint64_t headroom_;
  Stopwatch since_memory_check_;
  std::map<RequestId, Member> members_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::shared_ptr<Submission>> arrivals_;
  Statistics statistics_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace sluice
