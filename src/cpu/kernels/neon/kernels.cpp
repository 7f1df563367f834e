#include "cpu/kernels/neon/vector.h"

// Written in terms of the types above.
#include "cpu/kernels/table.h"

namespace sluice::cpu::neon {

const Kernels kernels = table();

}  // namespace sluice::cpu::neon
