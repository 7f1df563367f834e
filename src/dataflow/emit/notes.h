#pragma once

#include "dataflow/manifest.h"

// What a design's folder holds for those who take it to a board.
namespace sluice::dataflow {

std::string register_map(const Design& design, const Manifest& manifest);
std::string vivado_script(const Board& board, const Manifest& manifest);

// The clock, and each kernel's die.
std::string vivado_constraints(const Board& board, std::span<const Kernel> kernels);

}  // namespace sluice::dataflow
