#pragma once

#include "dataflow/manifest.h"

// What a design's folder holds for those who take it to a board.
namespace sluice::dataflow {

std::string register_map(const Design& design, const Manifest& manifest);
std::string vivado_script(const Design& design, const Manifest& manifest);

// The clock, and each kernel's die.
std::string vivado_constraints(const Design& design);

}  // namespace sluice::dataflow
