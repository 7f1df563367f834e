#include "cpu/kernels/avx512/vector.h"

// Written in terms of the types above.
#include "cpu/kernels/table.h"

namespace sluice::cpu::avx512 {

const Kernels kernels = table();

}  // namespace sluice::cpu::avx512
