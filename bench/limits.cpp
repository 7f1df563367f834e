// Measures what this machine can do at best: the kernels' innermost loops on data in the
// first-level cache, and plain reading of memory. Prints one JSON object of rates a second.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/buffer.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/thread_pool.h"
#include "cpu/isa.h"

namespace {

using namespace sluice;

// The median rate of body(task), which returns the work that it did, on all threads at once.
template <class Body>
double rate(ThreadPool& pool, const Body& body) {
  std::vector<double> rates(9);
  for (double& result : rates) {
    std::atomic<double> work = 0;
    const Stopwatch watch;
    pool.run(pool.threads(), [&](size_t task, size_t) { work += body(task); });
    result = work / watch.seconds();
  }
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

void measure(size_t threads) {
  ThreadPool pool(threads);
  const cpu::Isa isa = cpu::chosen_isa();
  constexpr size_t repeats = 30000;
  const double f32 = rate(pool, [&](size_t) { return isa.kernels->float_loop(repeats); });
  const double int8 =
      rate(pool, [&](size_t) { return isa.kernels->integer_loop(Format::q8_0, repeats); });
  const double int4 =
      rate(pool, [&](size_t) { return isa.kernels->integer_loop(Format::q4_0, repeats); });

  const Buffer memory(size_t{768} << 20);
  const size_t share = memory.size() / threads;
  pool.run(threads,
           [&](size_t task, size_t) { std::memset(memory.data() + task * share, 1, share); });
  const double reading = rate(pool, [&](size_t task) {
    isa.kernels->read_loop(memory.data() + task * share, share);
    return static_cast<double>(share);
  });
  fmt::print(
      R"({{"isa": "{}", "f32_flops": {}, "int8_ops": {}, "int4_ops": {}, "memory_bytes_per_s": {}}})"
      "\n",
      isa.name, f32, int8, int4, reading);
}

}  // namespace

int main(int argc, char** argv) {
  const long threads =
      argc == 3 && std::strcmp(argv[1], "--threads") == 0 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (threads < 1) {
    std::fputs("Usage: sluice-limits --threads N\n", stderr);
    return 2;
  }
  try {
    measure(threads);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
