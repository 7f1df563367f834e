#pragma once

#include <memory>

#include "cpu/kernels/kernels.h"
#include "runtime/executor.h"
#include "runtime/weight_source.h"

namespace sluice::cpu {

// Loads the weights. `graph` must outlive the executor.
std::unique_ptr<HostExecutor> make_executor(const Graph& graph, const WeightSource& source,
                                            const ExecutorSettings& settings,
                                            const Kernels& kernels);

}  // namespace sluice::cpu
