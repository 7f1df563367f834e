#include "cpu/kernels/avx_vnni/vector.h"

// Written in terms of the types above.
#include "cpu/kernels/table.h"

namespace sluice::cpu::avx_vnni {

const Kernels kernels = table();

}  // namespace sluice::cpu::avx_vnni
