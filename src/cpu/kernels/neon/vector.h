#pragma once

#define SLUICE_ISA neon

#include "cpu/kernels/neon/lanes.h"

namespace sluice::cpu::neon {

// Two products fit in int16, since one side is always within ±127.
inline Ints dot_bytes(Ints chain, Ints codes, Ints inputs) {
  return each<Ints>(
      [](int32x4_t total, int32x4_t code_words, int32x4_t input_words) {
        const int8x16_t p = vreinterpretq_s8_s32(code_words);
        const int8x16_t q = vreinterpretq_s8_s32(input_words);
        return vpadalq_s16(
            total, vpaddq_s16(vmull_s8(vget_low_s8(p), vget_low_s8(q)), vmull_high_s8(p, q)));
      },
      chain, codes, inputs);
}

}  // namespace sluice::cpu::neon
