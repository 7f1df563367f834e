#pragma once

#include <immintrin.h>

#include "cpu/kernels/kernels.h"

// All of a vector but its dot products, for each instruction set that has registers of 256 bits. A
// vector is two of them, and scalar/vector.h says what each function means.
namespace sluice::cpu::SLUICE_ISA {

// Copying is spelt out because g++ 12 would copy the plain structs through the stack in 16-byte
// pieces, which makes the kernels several times slower.
struct Floats {
  Floats() = default;
  Floats(__m256 first, __m256 second) : low(first), high(second) {}
  Floats(const Floats& other) : low(other.low), high(other.high) {}
  void operator=(const Floats& other) { low = other.low, high = other.high; }

  __m256 low;
  __m256 high;
};

struct Ints {
  Ints() = default;
  Ints(__m256i first, __m256i second) : low(first), high(second) {}
  Ints(const Ints& other) : low(other.low), high(other.high) {}
  void operator=(const Ints& other) { low = other.low, high = other.high; }

  __m256i low;
  __m256i high;
};

inline __m128i load_128(const std::byte* p) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(p));
}
inline __m256i load_256(const std::byte* p) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(p));
}
inline void store_128(std::byte* p, __m128i x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), x);
}

inline Floats splat(float x) { return {_mm256_set1_ps(x), _mm256_set1_ps(x)}; }
inline Floats load(const float* p) { return {_mm256_loadu_ps(p), _mm256_loadu_ps(p + 8)}; }
inline void store(float* p, Floats x) {
  _mm256_storeu_ps(p, x.low);
  _mm256_storeu_ps(p + 8, x.high);
}
inline Floats load_f16(const std::byte* p) {
  return {_mm256_cvtph_ps(load_128(p)), _mm256_cvtph_ps(load_128(p + 16))};
}
inline Floats splat_f16(const std::byte* p) {
  const __m256 x = _mm256_cvtph_ps(_mm_broadcastw_epi16(_mm_loadu_si16(p)));
  return {x, x};
}
inline Floats load_bf16(const std::byte* p) {
  const auto widen = [](__m128i x) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(x), 16));
  };
  return {widen(load_128(p)), widen(load_128(p + 16))};
}
inline Floats load_i8(const std::byte* p) {
  const auto widen = [](__m128i x) { return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(x)); };
  return {widen(_mm_loadu_si64(p)), widen(_mm_loadu_si64(p + 8))};
}
inline void store_f16(std::byte* p, Floats x) {
  store_128(p, _mm256_cvtps_ph(x.low, _MM_FROUND_TO_NEAREST_INT));
  store_128(p + 16, _mm256_cvtps_ph(x.high, _MM_FROUND_TO_NEAREST_INT));
}

inline Floats operator+(Floats a, Floats b) { return {a.low + b.low, a.high + b.high}; }
inline Floats operator-(Floats a, Floats b) { return {a.low - b.low, a.high - b.high}; }
inline Floats operator*(Floats a, Floats b) { return {a.low * b.low, a.high * b.high}; }
inline Floats operator/(Floats a, Floats b) { return {a.low / b.low, a.high / b.high}; }
inline Floats fma(Floats a, Floats b, Floats c) {
  return {_mm256_fmadd_ps(a.low, b.low, c.low), _mm256_fmadd_ps(a.high, b.high, c.high)};
}
inline Floats max(Floats a, Floats b) {
  return {_mm256_max_ps(a.low, b.low), _mm256_max_ps(a.high, b.high)};
}
inline Floats min(Floats a, Floats b) {
  return {_mm256_min_ps(a.low, b.low), _mm256_min_ps(a.high, b.high)};
}
inline Floats zero_below(Floats x, Floats test, Floats limit) {
  return {_mm256_and_ps(x.low, _mm256_cmp_ps(test.low, limit.low, _CMP_NLT_UQ)),
          _mm256_and_ps(x.high, _mm256_cmp_ps(test.high, limit.high, _CMP_NLT_UQ))};
}

template <class Join>
float reduce(__m256 eight, Join join) {
  const __m128 four = join(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
  const __m128 two = join(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(join(two, _mm_movehdup_ps(two)));
}
inline float sum(Floats x) {
  return reduce(x.low + x.high, [](__m128 a, __m128 b) { return a + b; });
}
inline float largest(Floats x) {
  return reduce(_mm256_max_ps(x.low, x.high), [](__m128 a, __m128 b) { return _mm_max_ps(a, b); });
}

inline Ints splat_word(uint32_t x) { return {_mm256_set1_epi32(x), _mm256_set1_epi32(x)}; }
inline Ints load_words(const std::byte* p) { return {load_256(p), load_256(p + 32)}; }
inline Ints load_bytes(const std::byte* p) {
  return {_mm256_cvtepu8_epi32(_mm_loadu_si64(p)), _mm256_cvtepu8_epi32(_mm_loadu_si64(p + 8))};
}
inline Ints look_up(const std::byte* table, Ints indices) {
  const __m256i twice = _mm256_broadcastsi128_si256(load_128(table));
  return {_mm256_shuffle_epi8(twice, indices.low), _mm256_shuffle_epi8(twice, indices.high)};
}
inline __m256i to_i16(Ints x) {
  return _mm256_permute4x64_epi64(_mm256_packs_epi32(x.low, x.high), 0xD8);
}
inline void store_i8(std::byte* p, Ints x) {
  const __m256i halves = to_i16(x);
  store_128(p,
            _mm_packs_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

inline Ints operator+(Ints a, Ints b) {
  return {_mm256_add_epi32(a.low, b.low), _mm256_add_epi32(a.high, b.high)};
}
inline Ints operator&(Ints a, Ints b) { return {a.low & b.low, a.high & b.high}; }
inline Ints operator|(Ints a, Ints b) { return {a.low | b.low, a.high | b.high}; }
inline Ints operator<<(Ints a, int bits) {
  return {_mm256_slli_epi32(a.low, bits), _mm256_slli_epi32(a.high, bits)};
}
inline Ints operator>>(Ints a, int bits) {
  return {_mm256_srli_epi32(a.low, bits), _mm256_srli_epi32(a.high, bits)};
}

// The second and fourth byte of each lane, as two 16-bit numbers.
inline Ints odd_bytes(Ints a) {
  return {_mm256_srli_epi16(a.low, 8), _mm256_srli_epi16(a.high, 8)};
}

inline Floats as_floats(Ints x) {
  return {_mm256_castsi256_ps(x.low), _mm256_castsi256_ps(x.high)};
}
inline Ints as_ints(Floats x) { return {_mm256_castps_si256(x.low), _mm256_castps_si256(x.high)}; }
inline Floats to_floats(Ints x) { return {_mm256_cvtepi32_ps(x.low), _mm256_cvtepi32_ps(x.high)}; }

// The sums of the lanes that are 0 or 1 modulo 4, and of the rest.
inline __m128i paired_sums(Ints inputs) {
  const __m256i eight = _mm256_add_epi32(inputs.low, inputs.high);
  const __m128i four =
      _mm_add_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
  return _mm_hadd_epi32(four, four);
}

// The start of a chain that runs in 32 bits.
inline uint32_t halves_start(Ints inputs, uint32_t zero) {
  const __m128i two = paired_sums(inputs);
  return (0 - zero) * static_cast<uint32_t>(_mm_cvtsi128_si32(_mm_hadd_epi32(two, two)));
}

}  // namespace sluice::cpu::SLUICE_ISA
