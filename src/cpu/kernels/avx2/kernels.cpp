#include "cpu/kernels/avx2/vector.h"

// Written in terms of the types above.
#include "cpu/kernels/table.h"

namespace sluice::cpu::avx2 {

const Kernels kernels = table();

}  // namespace sluice::cpu::avx2
