#pragma once

#include <memory>

#include "runtime/executor.h"
#include "runtime/weight_source.h"

namespace sluice::dataflow {

// The software model: it gives the bits of any design that is compiled from the graph. It reads the
// graph and not a design, so it is also a check on the compiler.
std::unique_ptr<Executor> make_emulator(const Graph& graph, const WeightSource& weights,
                                        const ExecutorSettings& settings);

}  // namespace sluice::dataflow
