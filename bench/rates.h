#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/buffer.h"
#include "base/stopwatch.h"
#include "base/thread_pool.h"
#include "cpu/kernels/kernels.h"

namespace sluice {

// What this machine can do at best, in a second and on all of a pool's threads: the kernels'
// innermost loops on data in the first-level cache, and plain reading of memory.
class Rates {
 public:
  Rates(const cpu::Kernels& kernels, ThreadPool& pool)
      : kernels_(kernels), pool_(pool), share_(memory_.size() / pool.threads()) {
    pool.run(pool.threads(), [&](size_t task, size_t) { std::memset(part(task), 1, share_); });
  }

  // Codes of up to six bits share one loop.
  double operations(Format format) const {
    return median([&](size_t) {
      return is_quantised(format) ? kernels_.integer_loop(format, repeats)
                                  : kernels_.float_loop(repeats);
    });
  }

  double bytes() const {
    return median([&](size_t task) {
      kernels_.read_loop(part(task), share_);
      return static_cast<double>(share_);
    });
  }

 private:
  static constexpr size_t repeats = 30000;

  std::byte* part(size_t task) const { return memory_.data() + task * share_; }

  // body(task) returns the work that it did.
  template <class Body>
  double median(const Body& body) const {
    std::vector<double> rates(9);
    for (double& result : rates) {
      std::atomic<double> work = 0;
      const Stopwatch watch;
      pool_.run(pool_.threads(), [&](size_t task, size_t) { work += body(task); });
      result = work / watch.seconds();
    }
    std::ranges::sort(rates);
    return rates[rates.size() / 2];
  }

  const cpu::Kernels& kernels_;
  ThreadPool& pool_;
  Buffer memory_{size_t{768} << 20};
  size_t share_;
};

}  // namespace sluice
