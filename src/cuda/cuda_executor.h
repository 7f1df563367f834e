#pragma once

#include <memory>

#include "runtime/executor.h"
#include "runtime/weight_source.h"

namespace sluice::cuda {

class Gpu;

// Loads the weights. `graph` must outlive the executor. It keeps no profile.
std::unique_ptr<HostExecutor> make_executor(const Graph& graph, const WeightSource& source,
                                            const ExecutorSettings& settings,
                                            std::shared_ptr<Gpu> gpu);

}  // namespace sluice::cuda
