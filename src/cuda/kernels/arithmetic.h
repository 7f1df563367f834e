#pragma once

#include "cuda/kernels/simt.h"
#include "cuda/launch.h"

// Reductions have one tree for each size of block, and every thread gets the same bits.
namespace sluice::cuda {

constexpr uint32_t quad_lanes = 4;

struct Plus {
  SLUICE_DEVICE float operator()(float a, float b) const { return a + b; }
};

struct Greatest {
  SLUICE_DEVICE float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Join>
SLUICE_DEVICE float across(uint32_t lanes, float value, Join join) {
  SLUICE_UNROLL
  for (uint32_t mask = 1; mask < lanes; mask *= 2)
    value = join(value, bits_as<float>(exchange_word(bits_as<uint32_t>(value), mask)));
  return value;
}

template <class Join>
SLUICE_DEVICE float across_block(float value, Join join) {
  SLUICE_SHARED float of_warp[most_block_warps];
  value = across(warp_lanes, value, join);
  if (lane_index() == 0) of_warp[warp_index()] = value;
  sync_block();
  value = of_warp[0];
  for (uint32_t warp = 1; warp < block_warps(); ++warp) value = join(value, of_warp[warp]);
  sync_block();
  return value;
}

// A product of floats to about 20 bits, from their leading 11 and the 11 after those. The rest of
// `a` may be known to be zero.
template <bool a_is_short>
SLUICE_DEVICE void multiply_floats(const float* a, const float* b, float* c) {
  constexpr uint32_t tf32_bits = 0xFFFFE000;
  uint32_t heads[6];
  uint32_t tails[6];
  SLUICE_UNROLL
  for (uint32_t i = 0; i < 6; ++i) {
    const float value = i < 4 ? a[i] : b[i - 4];
    heads[i] = bits_as<uint32_t>(value) & tf32_bits;
    tails[i] = bits_as<uint32_t>(value - bits_as<float>(heads[i])) & tf32_bits;
  }
  if constexpr (!a_is_short) multiply_tf32(tails, heads + 4, c);
  multiply_tf32(heads, tails + 4, c);
  multiply_tf32(heads, heads + 4, c);
}

SLUICE_DEVICE float sigmoid(float x) { return 1 / (1 + expf(-x)); }

SLUICE_DEVICE float activated(Activation activation, float x) {
  switch (activation) {
    case Activation::silu:
      return x * sigmoid(x);
    case Activation::sigmoid:
      return sigmoid(x);
    case Activation::gelu_erf:
      return x / 2 * (1 + erff(x * 0.70710678f));
    case Activation::tanh:
      return tanhf(x);
    case Activation::gelu_tanh:
      break;
  }
  return x * sigmoid(1.59576912f * (x + 0.044715f * x * x * x));
}

// Unsigned numbers in the order of the scores. A damaged model's NaN comes last.
SLUICE_HOST_DEVICE uint64_t rank_of(double score) {
  const auto bits = bits_as<uint64_t>(std::isnan(score) ? -double{INFINITY} : score + 0.0);
  return bits >> 63 ? ~bits : bits | uint64_t{1} << 63;
}

// Eight bits for a value, in a block whose largest magnitude is `top`.
SLUICE_HOST_DEVICE int code_of(float value, float top) {
  return top > 1e-30f ? static_cast<int>(rintf(fmaxf(-127, fminf(127, value * (127 / top))))) : 0;
}

}  // namespace sluice::cuda
