#include "base/thread_pool.h"

#include <utility>

#include "base/error.h"

namespace sluice {
namespace {

// The gaps inside a step last microseconds, and the one between two tokens under a millisecond.
constexpr int spins_before_yielding = 1000;
constexpr int spins_before_sleeping = 3000;

void relax(int spins) {
  if (spins >= spins_before_yielding) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  // `yield` takes no time on a core with one thread.
  asm volatile("isb");
#endif
}

}  // namespace

ThreadPool::ThreadPool(size_t threads) {
  try {
    for (size_t thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] {
        while (await_tasks()) take_tasks(thread);
      });
    }
  } catch (const std::system_error&) {
    stop();
    fail("The system refused to start {} threads. Lower --threads.", threads);
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::dispatch(const Loop& loop) {
  loop_ = loop;
  unfinished_.store(loop.count, std::memory_order_relaxed);
  unclaimed_ = loop.count;
  if (sleepers_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  take_tasks(0);
  for (int spins = 0; unfinished_ > 0; spins += spins < spins_before_yielding) relax(spins);
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void ThreadPool::take_tasks(size_t thread) {
  for (size_t left = unclaimed_; left > 0; left = unclaimed_) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      if (!failed_) loop_.call(loop_.body, loop_.count - left, thread);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    --unfinished_;
  }
}

bool ThreadPool::await_tasks() {
  for (int spins = 0; spins < spins_before_sleeping; ++spins) {
    if (unclaimed_ > 0) return true;
    relax(spins);
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  wake_.wait(lock, [this] { return stopping_ || unclaimed_ > 0; });
  --sleepers_;
  return !stopping_;
}

}  // namespace sluice
