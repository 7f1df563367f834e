#pragma once

#include "dataflow/design.h"

namespace sluice {

// The kernels and their streams as SVG, from the top down. `busy` has a share for each kernel.
std::string drawing_of(const dataflow::Design& design, const std::vector<double>& busy,
                       dataflow::KernelId bottleneck);

}  // namespace sluice
