#pragma once

#include <algorithm>

#include "base/sizes.h"
#include "base/thread_pool.h"

namespace sluice::cpu {

// Calls body(i) for each row. A few rows are done sooner than another thread could be told of them.
template <class Body>
void for_rows(ThreadPool& pool, size_t count, const Body& body) {
  const size_t rows_a_task = std::clamp<size_t>(ceil_div(count, pool.threads()), 4, 16);
  pool.run(ceil_div(count, rows_a_task), [&](size_t task, size_t) {
    for (size_t i = task * rows_a_task; i < std::min(count, (task + 1) * rows_a_task); ++i) body(i);
  });
}

}  // namespace sluice::cpu
