#pragma once

// g++ 12 warns about its own intrinsics (GCC bug 105593).
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include "cpu/kernels/kernels.h"

#define SLUICE_ISA avx512

// scalar/vector.h says what each function means.
namespace sluice::cpu::avx512 {

constexpr size_t integer_tile_rows = 8;
constexpr size_t float_tile_rows = 12;
constexpr ByteCodes byte_codes = ByteCodes::as_packed;

struct Floats {
  __m512 all;
};

struct Ints {
  __m512i all;
};

inline __m128i load_128(const std::byte* p) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(p));
}
inline __m256i load_256(const std::byte* p) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(p));
}

inline Floats splat(float x) { return {_mm512_set1_ps(x)}; }
inline Floats load(const float* p) { return {_mm512_loadu_ps(p)}; }
inline void store(float* p, Floats x) { _mm512_storeu_ps(p, x.all); }
inline Floats load_f16(const std::byte* p) { return {_mm512_cvtph_ps(load_256(p))}; }
inline Floats splat_f16(const std::byte* p) {
  return {_mm512_cvtph_ps(_mm256_broadcastw_epi16(_mm_loadu_si16(p)))};
}
inline Floats load_bf16(const std::byte* p) {
  return {_mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(load_256(p)), 16))};
}
inline Floats load_i8(const std::byte* p) {
  return {_mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(load_128(p)))};
}
inline void store_f16(std::byte* p, Floats x) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(p),
                      _mm512_cvtps_ph(x.all, _MM_FROUND_TO_NEAREST_INT));
}

inline Floats operator+(Floats a, Floats b) { return {a.all + b.all}; }
inline Floats operator-(Floats a, Floats b) { return {a.all - b.all}; }
inline Floats operator*(Floats a, Floats b) { return {a.all * b.all}; }
inline Floats operator/(Floats a, Floats b) { return {a.all / b.all}; }
inline Floats fma(Floats a, Floats b, Floats c) { return {_mm512_fmadd_ps(a.all, b.all, c.all)}; }
inline Floats max(Floats a, Floats b) { return {_mm512_max_ps(a.all, b.all)}; }
inline Floats min(Floats a, Floats b) { return {_mm512_min_ps(a.all, b.all)}; }
inline Floats zero_below(Floats x, Floats test, Floats limit) {
  return {_mm512_maskz_mov_ps(_mm512_cmp_ps_mask(test.all, limit.all, _CMP_NLT_UQ), x.all)};
}

template <class Join>
float reduce(Floats x, Join join) {
  x = join(x, {_mm512_shuffle_f32x4(x.all, x.all, _MM_SHUFFLE(1, 0, 3, 2))});
  x = join(x, {_mm512_shuffle_f32x4(x.all, x.all, _MM_SHUFFLE(2, 3, 0, 1))});
  x = join(x, {_mm512_permute_ps(x.all, _MM_SHUFFLE(1, 0, 3, 2))});
  x = join(x, {_mm512_permute_ps(x.all, _MM_SHUFFLE(2, 3, 0, 1))});
  return _mm512_cvtss_f32(x.all);
}
inline float sum(Floats x) {
  return reduce(x, [](Floats a, Floats b) { return a + b; });
}
inline float largest(Floats x) {
  return reduce(x, [](Floats a, Floats b) { return max(a, b); });
}

inline Ints splat_word(uint32_t x) { return {_mm512_set1_epi32(x)}; }
inline Ints load_words(const std::byte* p) { return {_mm512_loadu_si512(p)}; }
inline Ints load_bytes(const std::byte* p) { return {_mm512_cvtepu8_epi32(load_128(p))}; }
inline Ints look_up(const std::byte* table, Ints indices) {
  return {_mm512_shuffle_epi8(_mm512_broadcast_i32x4(load_128(table)), indices.all)};
}
inline void store_i8(std::byte* p, Ints x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(p), _mm512_cvtepi32_epi8(x.all));
}

inline Ints operator+(Ints a, Ints b) { return {_mm512_add_epi32(a.all, b.all)}; }
inline Ints operator&(Ints a, Ints b) { return {a.all & b.all}; }
inline Ints operator|(Ints a, Ints b) { return {a.all | b.all}; }
inline Ints operator<<(Ints a, int bits) { return {_mm512_slli_epi32(a.all, bits)}; }
inline Ints operator>>(Ints a, int bits) { return {_mm512_srli_epi32(a.all, bits)}; }

inline Floats as_floats(Ints x) { return {_mm512_castsi512_ps(x.all)}; }
inline Ints as_ints(Floats x) { return {_mm512_castps_si512(x.all)}; }
inline Floats to_floats(Ints x) { return {_mm512_cvtepi32_ps(x.all)}; }

inline Ints dot_bytes(Ints chain, Ints codes, Ints inputs) {
  return {_mm512_dpbusd_epi32(chain.all, codes.all, inputs.all)};
}
inline uint32_t dot_start(Ints inputs, uint32_t zero) {
  return (0 - zero) * static_cast<uint32_t>(_mm512_reduce_add_epi32(inputs.all));
}
inline Ints dot_total(Ints chain) { return chain; }

}  // namespace sluice::cpu::avx512
