#pragma once

#include "cpu/kernels/kernels.h"
#include "tensor/half.h"

#define SLUICE_ISA scalar
#define SLUICE_PLAIN_LOOPS

// The plain form of the vector types, which defines what the other instruction sets compute.
namespace sluice::cpu::scalar {

constexpr size_t integer_tile_rows = 2;
constexpr size_t float_tile_rows = 2;

// `with_sign` needs a flip_signs(), and makes dot_bytes() take signed codes. `widened` needs an
// odd_bytes() and a dot_halves().
constexpr ByteCodes byte_codes = ByteCodes::as_packed;

struct Floats {
  float lane[lanes];
};

struct Ints {
  uint32_t lane[lanes];
};

template <class Vector, class Lane>
Vector each(Lane lane) {
  Vector out;
  for (size_t i = 0; i < lanes; ++i) out.lane[i] = lane(i);
  return out;
}

template <class T>
T element(const std::byte* bytes, size_t i) {
  T value;
  __builtin_memcpy(&value, bytes + i * sizeof value, sizeof value);
  return value;
}

template <class T, class Lane>
void store_each(std::byte* bytes, Lane lane) {
  for (size_t i = 0; i < lanes; ++i) {
    const auto value = static_cast<T>(lane(i));
    __builtin_memcpy(bytes + i * sizeof value, &value, sizeof value);
  }
}

inline Floats splat(float x) {
  return each<Floats>([&](size_t) { return x; });
}
inline Floats load(const float* p) {
  return each<Floats>([&](size_t i) { return p[i]; });
}
inline void store(float* p, Floats x) { __builtin_memcpy(p, &x, sizeof x); }
inline Floats load_f16(const std::byte* p) {
  return each<Floats>([&](size_t i) { return from_f16(element<uint16_t>(p, i)); });
}
inline Floats splat_f16(const std::byte* p) { return splat(from_f16(element<uint16_t>(p, 0))); }
inline Floats load_bf16(const std::byte* p) {
  return each<Floats>([&](size_t i) { return from_bf16(element<uint16_t>(p, i)); });
}
inline Floats load_i8(const std::byte* p) {
  return each<Floats>([&](size_t i) { return element<int8_t>(p, i); });
}
inline void store_f16(std::byte* p, Floats x) {
  store_each<uint16_t>(p, [&](size_t i) { return to_f16(x.lane[i]); });
}

inline Floats operator+(Floats a, Floats b) {
  return each<Floats>([&](size_t i) { return a.lane[i] + b.lane[i]; });
}
inline Floats operator-(Floats a, Floats b) {
  return each<Floats>([&](size_t i) { return a.lane[i] - b.lane[i]; });
}
inline Floats operator*(Floats a, Floats b) {
  return each<Floats>([&](size_t i) { return a.lane[i] * b.lane[i]; });
}
inline Floats operator/(Floats a, Floats b) {
  return each<Floats>([&](size_t i) { return a.lane[i] / b.lane[i]; });
}
inline Floats fma(Floats a, Floats b, Floats c) {
  return each<Floats>([&](size_t i) { return __builtin_fmaf(a.lane[i], b.lane[i], c.lane[i]); });
}

// Both give `b` if either is NaN.
inline Floats max(Floats a, Floats b) {
  return each<Floats>([&](size_t i) { return a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]; });
}
inline Floats min(Floats a, Floats b) {
  return each<Floats>([&](size_t i) { return a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]; });
}

// x where `test` is not below `limit`, and zero elsewhere.
inline Floats zero_below(Floats x, Floats test, Floats limit) {
  return each<Floats>([&](size_t i) { return test.lane[i] < limit.lane[i] ? 0 : x.lane[i]; });
}

// The one tree for work across lanes: lane i joins lane i + 8, then i + 4, i + 2 and i + 1.
template <class Join>
float reduce(Floats x, Join join) {
  for (size_t step = lanes / 2; step > 0; step /= 2) {
    for (size_t i = 0; i < step; ++i) x.lane[i] = join(x.lane[i], x.lane[i + step]);
  }
  return x.lane[0];
}
inline float sum(Floats x) {
  return reduce(x, [](float a, float b) { return a + b; });
}
inline float largest(Floats x) {
  return reduce(x, [](float a, float b) { return a > b ? a : b; });
}

inline Ints splat_word(uint32_t x) {
  return each<Ints>([&](size_t) { return x; });
}
inline Ints load_words(const std::byte* p) { return element<Ints>(p, 0); }
inline Ints load_bytes(const std::byte* p) {
  return each<Ints>([&](size_t i) { return element<uint8_t>(p, i); });
}
// Replaces each byte, which is below 16, by that one of the table's.
inline Ints look_up(const std::byte* table, Ints indices) {
  return each<Ints>([&](size_t i) {
    uint32_t word = 0;
    for (int shift = 0; shift < 32; shift += 8)
      word |= static_cast<uint32_t>(table[indices.lane[i] >> shift & 15]) << shift;
    return word;
  });
}
inline void store_i8(std::byte* p, Ints x) {
  store_each<uint8_t>(p, [&](size_t i) { return x.lane[i]; });
}

inline Ints operator+(Ints a, Ints b) {
  return each<Ints>([&](size_t i) { return a.lane[i] + b.lane[i]; });
}
inline Ints operator&(Ints a, Ints b) {
  return each<Ints>([&](size_t i) { return a.lane[i] & b.lane[i]; });
}
inline Ints operator|(Ints a, Ints b) {
  return each<Ints>([&](size_t i) { return a.lane[i] | b.lane[i]; });
}
inline Ints operator<<(Ints a, int bits) {
  return each<Ints>([&](size_t i) { return a.lane[i] << bits; });
}
inline Ints operator>>(Ints a, int bits) {
  return each<Ints>([&](size_t i) { return a.lane[i] >> bits; });
}

inline Floats as_floats(Ints x) { return __builtin_bit_cast(Floats, x); }
inline Ints as_ints(Floats x) { return __builtin_bit_cast(Ints, x); }
inline Floats to_floats(Ints x) {
  return each<Floats>(
      [&](size_t i) { return static_cast<float>(static_cast<int32_t>(x.lane[i])); });
}

// A block's dot product is a chain: it starts from splat_word(dot_start(...)), goes through
// dot_bytes() for each four inputs, and ends in dot_total(). Only the total has a defined meaning.

// Adds each lane's four unsigned `codes` times its four signed `inputs`.
inline Ints dot_bytes(Ints chain, Ints codes, Ints inputs) {
  return each<Ints>([&](size_t i) {
    uint32_t total = chain.lane[i];
    for (int shift = 0; shift < 32; shift += 8) {
      total += static_cast<uint8_t>(codes.lane[i] >> shift) *
               static_cast<int8_t>(inputs.lane[i] >> shift);
    }
    return total;
  });
}

// The start of a chain over `inputs` in which the code `zero` stands for 0. For a chain of 32
// inputs, pass the sum of their two vectors.
inline uint32_t dot_start(Ints inputs, uint32_t zero) {
  uint32_t total = 0;
  for (const uint32_t input : inputs.lane) total -= zero * input;
  return total;
}

inline Ints dot_total(Ints chain) { return chain; }

}  // namespace sluice::cpu::scalar
