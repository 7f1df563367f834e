#include "base/thread_pool.h"

#include "base/error.h"
#include "support/files.h"

namespace sluice {
namespace {

TEST(ThreadPool, RunsEveryTaskOnceWhetherItsWorkersSpinOrSleep) {
  ThreadPool pool(4);
  for (size_t round = 0; round < 2000; ++round) {
    if (round % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::vector<int> runs(round % 37);
    std::vector<size_t> by_thread(pool.threads());
    pool.run(runs.size(), [&](size_t task, size_t thread) {
      ++runs[task];
      ++by_thread.at(thread);
    });
    ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
  }
}

TEST(ThreadPool, HandsOnAnErrorAndKeepsWorking) {
  ThreadPool pool(3);
  const auto failing = [](size_t task, size_t) {
    if (task >= 20) fail("task failed");
  };
  EXPECT_THAT([&] { pool.run(100, failing); }, fails_with("task failed"));
  std::atomic<size_t> runs = 0;
  pool.run(100, [&](size_t, size_t) { ++runs; });
  EXPECT_EQ(runs, 100);
}

}  // namespace
}  // namespace sluice
