#pragma once

#include <memory>

#include "runtime/executor.h"

namespace sluice::dataflow {

// Reads prompts on the host, and an answer's rows on a design, to which it first hands the pages
// that they see. Both have the same page numbers. What is exported is the host's, so the graph must
// have `answers_elsewhere`, and an answer cannot be forked.
std::unique_ptr<Executor> make_handover(const Graph& graph, std::unique_ptr<HostExecutor> host,
                                        std::unique_ptr<Executor> design);

}  // namespace sluice::dataflow
