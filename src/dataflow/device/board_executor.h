#pragma once

#include "dataflow/device/card.h"
#include "runtime/executor.h"

namespace sluice::dataflow {

// Runs the graph that the folder's design was compiled from, on its RTL.
std::unique_ptr<Executor> make_board_executor(const std::filesystem::path& folder,
                                              const Manifest& manifest, const Graph& graph,
                                              const WeightSource& weights,
                                              const CardSettings& settings);

}  // namespace sluice::dataflow
