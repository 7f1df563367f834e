#pragma once

#define SLUICE_ISA neon_dot

#include "cpu/kernels/neon/lanes.h"

namespace sluice::cpu::neon_dot {

inline Ints dot_bytes(Ints chain, Ints codes, Ints inputs) {
  return each<Ints>(
      [](int32x4_t total, int32x4_t p, int32x4_t q) {
        return vdotq_s32(total, vreinterpretq_s8_s32(p), vreinterpretq_s8_s32(q));
      },
      chain, codes, inputs);
}

template <int lane>
[[gnu::always_inline]] inline Ints dot_lane(Ints chain, Ints codes, int8x16_t inputs) {
  return each<Ints>(
      [&](int32x4_t total, int32x4_t p) {
        return vdotq_laneq_s32(total, vreinterpretq_s8_s32(p), inputs, lane);
      },
      chain, codes);
}

// sdot picks its word from a register, so one load serves four steps and nothing is broadcast.
[[gnu::always_inline]] inline Ints dot_word(Ints chain, Ints codes, const uint32_t* words,
                                            size_t step) {
  const int8x16_t four = vreinterpretq_s8_u32(vld1q_u32(words + step / 4 * 4));
  switch (step % 4) {
    case 0:
      return dot_lane<0>(chain, codes, four);
    case 1:
      return dot_lane<1>(chain, codes, four);
    case 2:
      return dot_lane<2>(chain, codes, four);
    default:
      return dot_lane<3>(chain, codes, four);
  }
}

}  // namespace sluice::cpu::neon_dot
