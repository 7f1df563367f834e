#pragma once

#include "cpu/kernels/kernels.h"

// A tile stays in registers only if its loops are unrolled and its helpers inlined. Where it would
// not fit anyway, that only makes the build minutes longer.
#if defined(SLUICE_PLAIN_LOOPS) || defined(SLUICE_SANITIZED)
#define SLUICE_UNROLL
#define SLUICE_INLINE inline
#else
#define SLUICE_UNROLL _Pragma("GCC unroll 16")
#define SLUICE_INLINE [[gnu::always_inline]] inline
#endif

namespace sluice::cpu::SLUICE_ISA {

constexpr size_t vector_bytes = lanes * sizeof(float);
constexpr float infinity = __builtin_inff();

constexpr size_t least(size_t a, size_t b) { return a < b ? a : b; }
constexpr size_t most(size_t a, size_t b) { return a > b ? a : b; }

// Calls body.template operator()<count>() for a count from 1 to `limit`.
template <size_t limit, class Body>
SLUICE_INLINE void with_count(size_t count, Body body) {
  if (count == limit) return body.template operator()<limit>();
  if constexpr (limit > 1) with_count<limit - 1>(count, body);
}

// An address to prefetch. It may lie past the end of the data, where a pointer's sum may not.
SLUICE_INLINE const std::byte* ahead(const void* at, size_t distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(at) + distance);
}

enum class Reach : uint8_t { second_level = 2, first_level = 3 };

// Asks for `size` bytes from `distance` after `at`.
template <size_t size, Reach reach = Reach::first_level>
SLUICE_INLINE void prefetch(const void* at, size_t distance) {
  SLUICE_UNROLL
  for (size_t i = 0; i < size; i += 64)
    __builtin_prefetch(ahead(at, distance + i), 0, static_cast<int>(reach));
}

// The end of a row goes through the same arithmetic as its body, with zeros in the missing lanes.
SLUICE_INLINE Floats load(const float* p, size_t available) {
  if (available >= lanes) [[likely]]
    return load(p);
  float padded[lanes] = {};
  __builtin_memcpy(padded, p, available * sizeof(float));
  return load(padded);
}

SLUICE_INLINE void store(float* p, Floats x, size_t available) {
  if (available >= lanes) [[likely]]
    return store(p, x);
  float padded[lanes];
  store(padded, x);
  __builtin_memcpy(p, padded, available * sizeof(float));
}

template <Format format>
SLUICE_INLINE Floats load_as(const std::byte* p) {
  if constexpr (format == Format::f32) return load(reinterpret_cast<const float*>(p));
  if constexpr (format == Format::f16) return load_f16(p);
  if constexpr (format == Format::bf16) return load_bf16(p);
  if constexpr (format == Format::q8_0) return load_i8(p);
}

template <Format format>
constexpr size_t element_bytes = format == Format::f32    ? 4
                                 : format == Format::q8_0 ? 1
                                                          : 2;

SLUICE_INLINE Floats abs(Floats x) { return as_floats(as_ints(x) & splat_word(0x7FFFFFFF)); }

// Adding this leaves the nearest integer in a float's low bits.
constexpr float shifter = 0x1.8p23f;

// A block of 32 values as whole numbers within ±127, times a scale.
struct Quantised {
  Ints codes[2];
  float scale;
};

SLUICE_INLINE Quantised quantise(Floats first, Floats second) {
  const float top = largest(max(abs(first), abs(second)));
  const Floats per_unit = splat(top > 1e-30f ? 127 / top : 0);
  const auto round = [&](Floats x) {
    return as_ints(fma(x, per_unit, splat(shifter))) +
           splat_word(0 - __builtin_bit_cast(uint32_t, shifter));
  };
  return {{round(first), round(second)}, top / 127};
}

template <size_t count, class Body>
SLUICE_INLINE void for_each(Body body) {
  SLUICE_UNROLL
  for (size_t i = 0; i < count; ++i) body(i);
}

// For x up to 88. The result is zero before it would turn subnormal. Each step waits for the last,
// so several vectors take theirs side by side.
template <size_t count>
SLUICE_INLINE void exp_each(Floats (&x)[count]) {
  Floats shifted[count];
  Floats r[count];
  Floats series[count];
  for_each<count>([&](size_t i) { shifted[i] = fma(x[i], splat(1.44269504f), splat(shifter)); });
  for_each<count>([&](size_t i) {
    const Floats n = shifted[i] - splat(shifter);
    r[i] = fma(n, splat(2.12194440e-4f), fma(n, splat(-0.693359375f), x[i]));
    series[i] = splat(1.0f / 720);
  });
  constexpr float terms[] = {1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
  SLUICE_UNROLL
  for (const float term : terms)
    for_each<count>([&](size_t i) { series[i] = fma(series[i], r[i], splat(term)); });
  for_each<count>([&](size_t i) {
    x[i] =
        zero_below(as_floats(as_ints(series[i]) + (as_ints(shifted[i]) << 23)), x[i], splat(-87));
  });
}

SLUICE_INLINE Floats exp(Floats x) {
  Floats one[] = {x};
  exp_each(one);
  return one[0];
}

// GELU too is x times a sigmoid, since (1 + tanh u) / 2 is the sigmoid of 2u.
SLUICE_INLINE Floats activated(Activation activation, Floats x) {
  const Floats slope = activation != Activation::gelu_tanh
                           ? splat(-1)
                           : fma(x * x, splat(-1.59576912f * 0.044715f), splat(-1.59576912f));
  return (activation == Activation::sigmoid ? splat(1) : x) /
         (splat(1) + exp(min(splat(60), x * slope)));
}

// sums[r][c] += rows[r][k] * column(k, c) for each k in order: the inner loop of every float
// product.
template <size_t height, size_t width, class Column>
SLUICE_INLINE void accumulate(Floats (&sums)[height][width], const float* const* rows, size_t begin,
                              size_t end, Column column) {
#pragma GCC unroll 4
  for (size_t k = begin; k < end; ++k) {
    SLUICE_UNROLL
    for (size_t c = 0; c < width; ++c) {
      const Floats values = column(k, c);
      SLUICE_UNROLL
      for (size_t r = 0; r < height; ++r) sums[r][c] = fma(splat(rows[r][k]), values, sums[r][c]);
    }
  }
}

// Calls body(r, c) for a whole tile.
template <size_t height, size_t width, class Body>
SLUICE_INLINE void for_tile(Body body) {
  SLUICE_UNROLL
  for (size_t r = 0; r < height; ++r) {
    SLUICE_UNROLL
    for (size_t c = 0; c < width; ++c) body(r, c);
  }
}

template <size_t height, size_t width>
SLUICE_INLINE void load_tile(Floats (&tile)[height][width], const float* from, size_t stride) {
  for_tile<height, width>(
      [&](size_t r, size_t c) { tile[r][c] = load(from + r * stride + c * lanes); });
}

template <size_t height, size_t width>
SLUICE_INLINE void store_tile(const Floats (&tile)[height][width], float* to, size_t stride) {
  for_tile<height, width>(
      [&](size_t r, size_t c) { store(to + r * stride + c * lanes, tile[r][c]); });
}

}  // namespace sluice::cpu::SLUICE_ISA
