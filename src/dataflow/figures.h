#pragma once

#include "dataflow/design.h"

// Predicted figures that explain a design.
namespace sluice::dataflow {

// For each kernel, the cycles in which it works while one token is decoded at that slot.
std::vector<uint64_t> busy_cycles(const Design& design, size_t slot);

// Bytes on the chip for the values that pass between kernels.
struct IntermediateBytes {
  uint64_t unfused = 0;  // if each kernel kept its whole output for a launch's rows
  uint64_t fused = 0;    // FIFOs, converters and what kernels hold
  uint64_t movers = 0;   // beside those: the FIFOs of loads and stores
};
IntermediateBytes intermediate_bytes(const Design& design);

// The bits of the streams and memory buses that cross each border between dies, added up.
size_t crossing_bits(const Design& design);

}  // namespace sluice::dataflow
