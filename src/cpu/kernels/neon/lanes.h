#pragma once

#include <arm_neon.h>

#include "cpu/kernels/kernels.h"

// All of a vector but its dot products, for 64-bit Arm. A vector is four registers, and
// scalar/vector.h says what each function means.
namespace sluice::cpu::SLUICE_ISA {

// Of the 32 registers, an integer tile has 16 for its chains and a float tile 24 for its sums.
constexpr size_t integer_tile_rows = 4;
constexpr size_t float_tile_rows = 6;
constexpr ByteCodes byte_codes = ByteCodes::with_sign;

struct Floats {
  float32x4_t a, b, c, d;
};

struct Ints {
  int32x4_t a, b, c, d;
};

template <class Out, class Op, class... In>
[[gnu::always_inline]] inline Out each(Op op, In... in) {
  return {op(in.a...), op(in.b...), op(in.c...), op(in.d...)};
}

// `quarter` gets the index of its first lane.
template <class Out, class Quarter>
[[gnu::always_inline]] inline Out gather(Quarter quarter) {
  return {quarter(0), quarter(4), quarter(8), quarter(12)};
}

inline int8x16_t load_128(const std::byte* p) {
  return vld1q_s8(reinterpret_cast<const int8_t*>(p));
}
inline void store_128(std::byte* p, int8x16_t x) { vst1q_s8(reinterpret_cast<int8_t*>(p), x); }

inline Floats splat(float x) {
  return gather<Floats>([&](size_t) { return vdupq_n_f32(x); });
}
inline Floats load(const float* p) {
  return gather<Floats>([&](size_t i) { return vld1q_f32(p + i); });
}
inline void store(float* p, Floats x) {
  vst1q_f32(p, x.a);
  vst1q_f32(p + 4, x.b);
  vst1q_f32(p + 8, x.c);
  vst1q_f32(p + 12, x.d);
}
inline Floats load_f16(const std::byte* p) {
  const float16x8_t low = vreinterpretq_f16_s8(load_128(p));
  const float16x8_t high = vreinterpretq_f16_s8(load_128(p + 16));
  return {vcvt_f32_f16(vget_low_f16(low)), vcvt_high_f32_f16(low), vcvt_f32_f16(vget_low_f16(high)),
          vcvt_high_f32_f16(high)};
}
inline Floats splat_f16(const std::byte* p) {
  const float32x4_t x =
      vcvt_f32_f16(vreinterpret_f16_u16(vld1_dup_u16(reinterpret_cast<const uint16_t*>(p))));
  return {x, x, x, x};
}
inline Floats load_bf16(const std::byte* p) {
  return gather<Floats>([&](size_t i) {
    const uint16x4_t halves = vld1_u16(reinterpret_cast<const uint16_t*>(p) + i);
    return vreinterpretq_f32_u32(vshll_n_u16(halves, 16));
  });
}
inline Floats load_i8(const std::byte* p) {
  const int16x8_t low = vmovl_s8(vget_low_s8(load_128(p)));
  const int16x8_t high = vmovl_high_s8(load_128(p));
  return {vcvtq_f32_s32(vmovl_s16(vget_low_s16(low))), vcvtq_f32_s32(vmovl_high_s16(low)),
          vcvtq_f32_s32(vmovl_s16(vget_low_s16(high))), vcvtq_f32_s32(vmovl_high_s16(high))};
}
inline void store_f16(std::byte* p, Floats x) {
  store_128(p, vreinterpretq_s8_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.a), x.b)));
  store_128(p + 16, vreinterpretq_s8_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.c), x.d)));
}

inline Floats operator+(Floats x, Floats y) {
  return each<Floats>([](auto p, auto q) { return p + q; }, x, y);
}
inline Floats operator-(Floats x, Floats y) {
  return each<Floats>([](auto p, auto q) { return p - q; }, x, y);
}
inline Floats operator*(Floats x, Floats y) {
  return each<Floats>([](auto p, auto q) { return p * q; }, x, y);
}
inline Floats operator/(Floats x, Floats y) {
  return each<Floats>([](auto p, auto q) { return p / q; }, x, y);
}
inline Floats fma(Floats x, Floats y, Floats z) {
  return each<Floats>([](auto p, auto q, auto r) { return vfmaq_f32(r, p, q); }, x, y, z);
}

// fmax and fmin would treat NaN and the two zeros in their own way.
inline float32x4_t greater(float32x4_t p, float32x4_t q) {
  return vbslq_f32(vcgtq_f32(p, q), p, q);
}
inline Floats max(Floats x, Floats y) { return each<Floats>(greater, x, y); }
inline Floats min(Floats x, Floats y) {
  return each<Floats>([](auto p, auto q) { return vbslq_f32(vcltq_f32(p, q), p, q); }, x, y);
}
inline Floats zero_below(Floats x, Floats test, Floats limit) {
  return each<Floats>(
      [](auto p, auto q, auto r) {
        return vreinterpretq_f32_u32(vbicq_u32(vreinterpretq_u32_f32(p), vcltq_f32(q, r)));
      },
      x, test, limit);
}

template <class Join>
float reduce(Floats x, Join join) {
  const float32x4_t four = join(join(x.a, x.c), join(x.b, x.d));
  const float32x4_t two = join(four, vextq_f32(four, four, 2));
  return vgetq_lane_f32(join(two, vextq_f32(two, two, 1)), 0);
}
inline float sum(Floats x) {
  return reduce(x, [](auto p, auto q) { return p + q; });
}
inline float largest(Floats x) { return reduce(x, greater); }

inline Ints splat_word(uint32_t x) {
  return gather<Ints>([&](size_t) { return vreinterpretq_s32_u32(vdupq_n_u32(x)); });
}
inline Ints load_words(const std::byte* p) {
  return gather<Ints>([&](size_t i) { return vreinterpretq_s32_s8(load_128(p + 4 * i)); });
}
inline Ints load_bytes(const std::byte* p) {
  const uint8x16_t bytes = vreinterpretq_u8_s8(load_128(p));
  return gather<Ints>([&](size_t i) {
    const uint16x8_t half = i < 8 ? vmovl_u8(vget_low_u8(bytes)) : vmovl_high_u8(bytes);
    return vreinterpretq_s32_u32(i % 8 == 0 ? vmovl_u16(vget_low_u16(half)) : vmovl_high_u16(half));
  });
}
inline Ints look_up(const std::byte* table, Ints indices) {
  const int8x16_t entries = load_128(table);
  return each<Ints>(
      [&](auto p) { return vreinterpretq_s32_s8(vqtbl1q_s8(entries, vreinterpretq_u8_s32(p))); },
      indices);
}
inline void store_i8(std::byte* p, Ints x) {
  const int16x8_t low = vuzp1q_s16(vreinterpretq_s16_s32(x.a), vreinterpretq_s16_s32(x.b));
  const int16x8_t high = vuzp1q_s16(vreinterpretq_s16_s32(x.c), vreinterpretq_s16_s32(x.d));
  store_128(p, vuzp1q_s8(vreinterpretq_s8_s16(low), vreinterpretq_s8_s16(high)));
}

// As unsigned numbers, which may wrap and whose shifts bring in zeros.
template <class Op, class... In>
[[gnu::always_inline]] inline Ints each_word(Op op, In... in) {
  return each<Ints>(
      [&](auto... words) { return vreinterpretq_s32_u32(op(vreinterpretq_u32_s32(words)...)); },
      in...);
}
inline Ints operator+(Ints x, Ints y) {
  return each_word([](auto p, auto q) { return p + q; }, x, y);
}
inline Ints operator&(Ints x, Ints y) {
  return each_word([](auto p, auto q) { return p & q; }, x, y);
}
inline Ints operator|(Ints x, Ints y) {
  return each_word([](auto p, auto q) { return p | q; }, x, y);
}
inline Ints operator<<(Ints x, int bits) {
  return each_word([&](auto p) { return p << bits; }, x);
}
inline Ints operator>>(Ints x, int bits) {
  return each_word([&](auto p) { return p >> bits; }, x);
}

inline Ints flip_signs(Ints x) {
  return each_word([](auto p) { return p ^ 0x80808080; }, x);
}

inline Floats as_floats(Ints x) {
  return each<Floats>([](auto p) { return vreinterpretq_f32_s32(p); }, x);
}
inline Ints as_ints(Floats x) {
  return each<Ints>([](auto p) { return vreinterpretq_s32_f32(p); }, x);
}
inline Floats to_floats(Ints x) {
  return each<Floats>([](auto p) { return vcvtq_f32_s32(p); }, x);
}

inline uint32_t dot_start(Ints inputs, uint32_t zero) {
  return (0 - zero) * static_cast<uint32_t>(vaddvq_s32(inputs.a + inputs.b + inputs.c + inputs.d));
}
inline Ints dot_total(Ints chain) { return chain; }

}  // namespace sluice::cpu::SLUICE_ISA
