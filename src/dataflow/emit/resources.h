#pragma once

#include "dataflow/emit/module_costs.h"

// The predicted resources of a design and its kernels.
namespace sluice::dataflow {

// Without its FIFOs and what it holds, whose RAM is not yet chosen. Not for a mover.
Resources logic_of(const Design& design, const Kernel& kernel);

// With the FIFOs of its inputs.
Resources resources_of(const Design& design, KernelId kernel);

// The channels' ports and the registers lie on the first.
std::vector<Resources> resources_by_die(const Design& design);
Resources resources_of(const Design& design);

}  // namespace sluice::dataflow
