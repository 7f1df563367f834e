#pragma once

#include <memory>

#include "runtime/executor.h"
#include "runtime/weight_source.h"

namespace sluice {

// States what each op means, for other executors to be tested against. It works one row at a time
// in double precision, and rounds only what it stores in the cache. `graph` must outlive it.
std::unique_ptr<Executor> make_reference_executor(const Graph& graph, const WeightSource& source,
                                                  const ExecutorSettings& settings);

}  // namespace sluice
