#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace sluice {

// Runs many short parallel loops in a row. The caller works too, as thread 0, and waits only for
// tasks that have begun: a worker that the system has put aside delays nobody.
class ThreadPool {
 public:
  explicit ThreadPool(size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  size_t threads() const { return workers_.size() + 1; }

  // Calls body(task, thread) for each task below `count`. After an exception the remaining tasks
  // are skipped, and it is thrown here.
  template <class Body>
  void run(size_t count, const Body& body) {
    if (count == 1) return body(size_t{0}, size_t{0});
    dispatch({count, &body, [](const void* erased, size_t task, size_t thread) {
                (*static_cast<const Body*>(erased))(task, thread);
              }});
  }

 private:
  struct Loop {
    size_t count;
    const void* body;
    void (*call)(const void* body, size_t task, size_t thread);
  };

  void dispatch(const Loop& loop);
  void take_tasks(size_t thread);
  bool await_tasks();
  void stop();

  alignas(64) std::atomic<size_t> unclaimed_ = 0;
  Loop loop_{};  // read only by a thread that holds a task
  alignas(64) std::atomic<size_t> unfinished_ = 0;
  alignas(64) std::atomic<size_t> sleepers_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  bool stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace sluice
