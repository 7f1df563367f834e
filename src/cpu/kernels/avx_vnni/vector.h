#pragma once

#define SLUICE_ISA avx_vnni

#include "cpu/kernels/avx2/lanes.h"

namespace sluice::cpu::avx_vnni {

constexpr size_t integer_tile_rows = 4;
constexpr size_t float_tile_rows = 6;
constexpr ByteCodes byte_codes = ByteCodes::as_packed;

inline Ints dot_bytes(Ints chain, Ints codes, Ints inputs) {
  return {_mm256_dpbusd_avx_epi32(chain.low, codes.low, inputs.low),
          _mm256_dpbusd_avx_epi32(chain.high, codes.high, inputs.high)};
}
inline uint32_t dot_start(Ints inputs, uint32_t zero) { return halves_start(inputs, zero); }
inline Ints dot_total(Ints chain) { return chain; }

}  // namespace sluice::cpu::avx_vnni
