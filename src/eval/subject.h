#pragma once

#include "runtime/executor.h"

namespace sluice {

// An executor with what is needed to build its batches.
struct Subject {
  const Graph& graph;
  Executor& executor;
  const ExecutorSettings& settings;
};

}  // namespace sluice
