#include "cpu/kernels/neon_dot/vector.h"

// Written in terms of the types above.
#include "cpu/kernels/table.h"

namespace sluice::cpu::neon_dot {

const Kernels kernels = table();

}  // namespace sluice::cpu::neon_dot
