#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "tensor/blocks.h"
#include "tensor/codec.h"
#include "tensor/half.h"

namespace sluice {
namespace {

// The nearest integer within [low, high]. Written without branches or calls, so that loops over it
// become vector code: every weight of a model passes through here at start-up.
int nearest(float x, int low, int high) {
  constexpr float shifter = 0x1.8p23f;
  const auto code =
      static_cast<int>(std::bit_cast<uint32_t>(x + shifter) - std::bit_cast<uint32_t>(shifter));
  return std::clamp(code, low, high);
}

float inverse(float x) { return std::abs(x) > 1e-30f ? 1 / x : 0; }

// Magnitudes order as their bits do, and an integer maximum may be taken in any order.
float largest_magnitude(const float* x, size_t count) {
  int32_t top = 0;
  for (size_t i = 0; i < count; ++i) top = std::max(top, std::bit_cast<int32_t>(std::abs(x[i])));
  return std::bit_cast<float>(top);
}

// The value farthest from zero, with its sign.
float extreme(const float* x, size_t count) {
  const float top = largest_magnitude(x, count);
  int negative = 0;
  for (size_t i = 0; i < count; ++i) negative |= x[i] == -top;
  return negative ? -top : top;
}

// Sums term(i) in four lanes, which leaves the compiler free to use a vector.
template <size_t count, class Term>
float sum_of(Term term) {
  std::array<float, count> terms;
  for (size_t i = 0; i < count; ++i) terms[i] = term(i);
  std::array<float, 4> sums{};
  for (size_t i = 0; i < count; i += 4) {
    for (size_t lane = 0; lane < 4; ++lane) sums[lane] += terms[i + lane];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

BlockQ8 encode_q8_0(const float* x) {
  const float scale = largest_magnitude(x, 32) / 127;
  BlockQ8 block{.scale = to_f16(scale)};
  const float per_unit = inverse(scale);
  for (size_t i = 0; i < 32; ++i) block.codes[i] = nearest(x[i] * per_unit, -127, 127);
  return block;
}

// Codes reach one step farther below zero than above, so the extreme value gets that side.
template <class Block, int zero>
Block encode_centred(const float* x) {
  Block block{.scale = to_f16(extreme(x, 32) / -zero)};
  const float per_unit = inverse(from_f16(block.scale));
  std::array<uint8_t, 32> codes;
  for (size_t i = 0; i < 32; ++i) codes[i] = nearest(x[i] * per_unit, -zero, zero - 1) + zero;
  for (size_t i = 0; i < 16; ++i) block.nibbles[i] = (codes[i] & 15) | codes[i + 16] << 4;
  if constexpr (zero == 16) {
    for (size_t i = 0; i < 32; ++i) block.fifth_bits[i / 8] |= codes[i] >> 4 << i % 8;
  }
  return block;
}

// x is about scale * code - depth.
struct Line {
  float scale;
  float depth;
};

// Tries a few grids over the group's range, fits a line to the codes of each by least squares, and
// keeps the best.
Line fit_line(const float* x) {
  const float low = std::min(0.0f, *std::min_element(x, x + 32));
  const float range = *std::max_element(x, x + 32) - low;
  const float sum_x = sum_of<32>([&](size_t i) { return x[i]; });
  Line best{range / 15, -low};
  float best_gain = 0;
  for (const float steps : {14.4f, 14.7f, 15.0f, 15.3f, 15.6f, 16.0f}) {
    const float per_unit = steps * inverse(range);
    const float centring = (15 - steps) / 2;
    std::array<float, 32> codes;
    for (size_t i = 0; i < 32; ++i) codes[i] = nearest((x[i] - low) * per_unit + centring, 0, 15);
    const float sum_c = sum_of<32>([&](size_t i) { return codes[i]; });
    const float spread =
        sum_of<32>([&](size_t i) { return codes[i] * codes[i]; }) - sum_c * sum_c / 32;
    const float joint = sum_of<32>([&](size_t i) { return codes[i] * x[i]; }) - sum_c * sum_x / 32;
    const float scale = joint * inverse(spread);
    const float depth = (scale * sum_c - sum_x) / 32;
    if (depth >= 0 && scale * joint > best_gain) {
      best = {scale, depth};
      best_gain = scale * joint;
    }
  }
  return best;
}

BlockQ4K encode_q4_k(const float* x) {
  std::array<Line, 8> lines;
  for (size_t group = 0; group < 8; ++group) lines[group] = fit_line(x + 32 * group);
  BlockQ4K block{.scale = to_f16(std::ranges::max(lines, {}, &Line::scale).scale / 63),
                 .depth = to_f16(std::ranges::max(lines, {}, &Line::depth).depth / 63)};
  const Line unit{from_f16(block.scale), from_f16(block.depth)};
  for (size_t group = 0; group < 8; ++group) {
    const std::array factors = {nearest(lines[group].scale * inverse(unit.scale), 0, 63),
                                nearest(lines[group].depth * inverse(unit.depth), 0, 63)};
    for (size_t which = 0; which < 2; ++which) {
      const int factor = factors[which];
      block.groups[4 * which + group % 4] |= group < 4 ? factor : factor >> 4 << 6;
      if (group >= 4) block.groups[4 + group] |= (factor & 15) << (4 * which);
    }
    const float per_unit = inverse(unit.scale * factors[0]);
    for (size_t i = 0; i < 32; ++i) {
      const int code = nearest((x[32 * group + i] + unit.depth * factors[1]) * per_unit, 0, 15);
      block.nibbles[group / 2 * 32 + i] |= code << (group % 2 * 4);
    }
  }
  return block;
}

// As fit_line, for 16 values and a line through zero.
float fit_scale(const float* x) {
  const float per_extreme = inverse(extreme(x, 16));
  float best = 0;
  float best_gain = 0;
  for (const float steps : {-30.5f, -31.0f, -31.5f, -32.0f, -32.4f}) {
    std::array<float, 16> codes;
    for (size_t i = 0; i < 16; ++i) codes[i] = nearest(x[i] * per_extreme * steps, -32, 31);
    const float joint = sum_of<16>([&](size_t i) { return codes[i] * x[i]; });
    const float scale = joint * inverse(sum_of<16>([&](size_t i) { return codes[i] * codes[i]; }));
    if (scale * joint > best_gain) {
      best = scale;
      best_gain = scale * joint;
    }
  }
  return best;
}

BlockQ6K encode_q6_k(const float* x) {
  std::array<float, 16> scales;
  for (size_t group = 0; group < 16; ++group) scales[group] = fit_scale(x + 16 * group);
  BlockQ6K block{.scale = to_f16(extreme(scales.data(), 16) / -128)};
  const float unit = from_f16(block.scale);
  for (size_t group = 0; group < 16; ++group) {
    block.groups[group] = nearest(scales[group] * inverse(unit), -128, 127);
    const float per_unit = inverse(unit * block.groups[group]);
    const size_t half = group / 8;
    const size_t run = group / 2 % 4;
    for (size_t i = 0; i < 16; ++i) {
      const int code = nearest(x[16 * group + i] * per_unit, -32, 31) + 32;
      block.nibbles[half * 64 + group % 4 * 16 + i] |= (code & 15) << (run / 2 * 4);
      block.top_bits[half * 32 + group % 2 * 16 + i] |= code >> 4 << (2 * run);
    }
  }
  return block;
}

// The largest value keeps its leading bit at the level 8.
BlockMxfp4 encode_mxfp4(const float* x) {
  const int leading = std::bit_cast<int32_t>(largest_magnitude(x, 32)) >> 23;
  BlockMxfp4 block{.exponent = static_cast<uint8_t>(std::max(leading - 2, 0))};
  const float scale = std::ldexp(1.0f, block.exponent - 128);
  for (size_t i = 0; i < 32; ++i) {
    const auto error = [&](int8_t level) { return std::abs(scale * level - x[i]); };
    block.nibbles[i % 16] |= (std::ranges::min_element(fp4_levels, {}, error) - fp4_levels)
                             << (i / 16 * 4);
  }
  return block;
}

template <size_t block_values, auto encode_block>
void encode_all(std::span<const float> values, std::byte* bytes) {
  for (size_t i = 0; i < values.size() / block_values; ++i) {
    const auto block = encode_block(values.data() + i * block_values);
    std::memcpy(bytes + i * sizeof block, &block, sizeof block);
  }
}

float encode_f32(const float* x) { return *x; }
uint16_t encode_f16(const float* x) { return to_f16(*x); }
uint16_t encode_bf16(const float* x) { return to_bf16(*x); }

}  // namespace

void encode(Format format, std::span<const float> values, std::byte* bytes) {
  switch (format) {
    case Format::f32:
      return encode_all<1, encode_f32>(values, bytes);
    case Format::f16:
      return encode_all<1, encode_f16>(values, bytes);
    case Format::bf16:
      return encode_all<1, encode_bf16>(values, bytes);
    case Format::q8_0:
      return encode_all<32, encode_q8_0>(values, bytes);
    case Format::q4_0:
      return encode_all<32, encode_centred<BlockQ4, 8>>(values, bytes);
    case Format::q5_0:
      return encode_all<32, encode_centred<BlockQ5, 16>>(values, bytes);
    case Format::q4_k:
      return encode_all<256, encode_q4_k>(values, bytes);
    case Format::q6_k:
      return encode_all<256, encode_q6_k>(values, bytes);
    case Format::mxfp4:
      return encode_all<32, encode_mxfp4>(values, bytes);
    case Format::q4_1:
    case Format::q5_1:
    case Format::q5_k:
    case Format::q2_k:
    case Format::q3_k:
    case Format::iq4_nl:
    case Format::iq4_xs:
      invariant(false, "this format is only ever read");
  }
}

}  // namespace sluice
