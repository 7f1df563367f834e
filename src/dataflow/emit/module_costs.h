#pragma once

#include "dataflow/emit/modules.h"
#include "dataflow/signature.h"

// What Yosys makes of each module, as formulas. bench/synthesis.py compares the two. LUTs include
// those that serve as RAM or as shift registers.
namespace sluice::dataflow {

Resources resources_of(const Buffer& buffer, Ram ram);
Resources resources_of(const Module& module);

}  // namespace sluice::dataflow
