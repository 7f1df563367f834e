#include "cpu/kernels/scalar/vector.h"

// Written in terms of the types above.
#include "cpu/kernels/table.h"

namespace sluice::cpu::scalar {

const Kernels kernels = table();

}  // namespace sluice::cpu::scalar
