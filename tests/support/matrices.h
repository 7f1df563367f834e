#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "base/random.h"
#include "tensor/codec.h"
#include "tensor/half.h"

namespace sluice {

// Every byte is byte(i), but for the scales, which must be finite.
template <class Byte>
std::vector<std::byte> stored_blocks(Format format, size_t values, Byte byte) {
  std::vector<std::byte> stored(row_bytes(format, values));
  for (size_t i = 0; i < stored.size(); ++i) stored[i] = static_cast<std::byte>(byte(i));
  const size_t block_bytes = traits(format).block_bytes;
  for (size_t at = 0; at < stored.size(); at += block_bytes) {
    const float value = random_signed(7, at);
    const uint16_t halves[] = {to_f16(value), to_f16(random_signed(8, at))};
    if (!is_quantised(format)) {
      encode(format, {&value, 1}, &stored[at]);
    } else if (format == Format::mxfp4) {
      stored[at] = static_cast<std::byte>(120 + random_bits(7, at) % 12);
    } else {
      const size_t size = block_bytes % 4 == 0 && format != Format::iq4_xs ? 4 : 2;
      const bool is_last =
          format == Format::q2_k || format == Format::q3_k || format == Format::q6_k;
      std::memcpy(&stored[is_last ? at + block_bytes - size : at], halves, size);
    }
  }
  return stored;
}

// Each block is whole numbers that reach ±127, times a power of two, so quantising loses nothing.
// The first rows hold only the extremes.
inline std::vector<float> exact_input(size_t rows, size_t columns) {
  std::vector<float> x(rows * columns);
  for (size_t i = 0; i < x.size(); ++i) {
    const size_t row = i / columns;
    const float extreme = row == 0 || (row > 1 && random_bits(1, i) % 2) ? 127 : -127;
    const float code = row < 3 || i % 32 == 5 ? extreme : std::round(127 * random_signed(2, i));
    x[i] = std::ldexp(code, -static_cast<int>(random_bits(3, i / 32) % 4));
  }
  return x;
}

// To within one rounding of float for each of a block's two terms, on the sum of the magnitudes.
inline void expect_product(float got, std::span<const float> weights, const float* x) {
  double exact = 0;
  double magnitude = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    exact += double{weights[i]} * x[i];
    magnitude += std::abs(weights[i] * x[i]);
  }
  EXPECT_NEAR(got, exact, 2.0 * weights.size() / 32 * 0x1p-24 * magnitude);
}

}  // namespace sluice
