#pragma once

#define SLUICE_ISA avx2

#include "cpu/kernels/avx2/lanes.h"

namespace sluice::cpu::avx2 {

constexpr size_t integer_tile_rows = 4;
constexpr size_t float_tile_rows = 6;

// vpmaddubsw saturates on codes of eight bits.
constexpr ByteCodes byte_codes = ByteCodes::widened;

// Keeps a chain in order. The compiler would otherwise regroup its sums into a tree, and run out of
// registers.
inline __m256i in_order(__m256i x) {
  asm("" : "+x"(x));
  return x;
}

// The chain runs in two int16 a lane and is widened once. It may wrap on the way, but once the
// start has taken the zero off, 16 products of 5-bit codes or 8 of 6-bit codes fit.
inline Ints dot_bytes(Ints chain, Ints codes, Ints inputs) {
  return {in_order(_mm256_add_epi16(chain.low, _mm256_maddubs_epi16(codes.low, inputs.low))),
          in_order(_mm256_add_epi16(chain.high, _mm256_maddubs_epi16(codes.high, inputs.high)))};
}

inline uint32_t dot_start(Ints inputs, uint32_t zero) {
  const __m128i two = paired_sums(inputs);
  return _mm_cvtsi128_si32(
      _mm_mullo_epi16(_mm_packs_epi32(two, two), _mm_set1_epi16(static_cast<int16_t>(0 - zero))));
}

inline Ints dot_total(Ints chain) {
  const __m256i ones = _mm256_set1_epi16(1);
  return {_mm256_madd_epi16(chain.low, ones), _mm256_madd_epi16(chain.high, ones)};
}

// Eight-bit codes go through vpmaddwd. That takes no more instructions than moving signs for
// vpmaddubsw, needs the multipliers less, and is exact for -128. The chain is its own total.
inline Ints dot_halves(Ints chain, Ints codes, Ints inputs) {
  return {in_order(_mm256_add_epi32(chain.low, _mm256_madd_epi16(codes.low, inputs.low))),
          in_order(_mm256_add_epi32(chain.high, _mm256_madd_epi16(codes.high, inputs.high)))};
}

// Stores each four values in the order 0, 2, 1, 3, to meet the even and the odd bytes of a word.
inline void store_paired_i16(std::byte* p, Ints x) {
  const __m256i paired = _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(to_i16(x), 0xD8), 0xD8);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(p), paired);
}

}  // namespace sluice::cpu::avx2
