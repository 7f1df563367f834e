#pragma once

#include "cpu/kernels/common.h"
#include "tensor/blocks.h"

// Reads the packed panels of packing.h. Whatever its format, a block of 32 inputs by 16 outputs is
// seen as codes, four to a lane, with value = scale * (code - zero) + offset.
namespace sluice::cpu::SLUICE_ISA {

template <Format format>
struct Shape {
  using enum Format;

  template <Format... some>
  static constexpr bool is = ((format == some) || ...);

  static constexpr bool grouped = is<q2_k, q3_k, q4_k, q5_k, q6_k, iq4_xs>;
  static constexpr bool has_offset = is<q4_1, q5_1, q2_k, q4_k, q5_k>;
  static constexpr bool five_bits = is<q5_0, q5_1, q5_k>;
  static constexpr bool eight_bits = is<q8_0, iq4_nl, iq4_xs>;
  static constexpr bool has_sign = eight_bits && byte_codes == ByteCodes::with_sign;
  static constexpr uint32_t zero = has_sign     ? 0
                                   : eight_bits ? 128
                                   : is<q6_k>   ? 32
                                   : five_bits  ? 16
                                   : is<mxfp4>  ? 12
                                   : is<q4_0>   ? 8
                                   : is<q3_k>   ? 4
                                                : 0;

  // Codes and inputs are spread to 16 bits, two to a lane.
  static constexpr bool wide = eight_bits && byte_codes == ByteCodes::widened;
  static constexpr size_t steps = wide ? 16 : 8;

  // Some have a scale for each half of a block.
  static constexpr size_t parts = is<q2_k, q3_k, q6_k> ? 2 : 1;

  // A stored block: its fields, then its words.
  static constexpr size_t blocks = grouped ? 8 : 1;
  static constexpr size_t fields_bytes = (has_offset || is<iq4_xs> ? 4 : is<mxfp4> ? 1 : 2) * lanes;
  static constexpr size_t words = is<q8_0>     ? 8
                                  : is<q2_k>   ? 20
                                  : is<q3_k>   ? 27
                                  : is<iq4_xs> ? 33
                                  : is<q4_k>   ? 35
                                  : is<q5_k>   ? 43
                                  : is<q6_k>   ? 52
                                  : five_bits  ? 5
                                               : 4;
  static constexpr size_t bytes = fields_bytes + words * vector_bytes;
  static constexpr size_t block_bytes = bytes / blocks;
};

// For each nibble: its level plus `zero`, less `slope` times the nibble.
template <Format format, uint32_t zero, size_t slope = 0>
struct LevelCodes {
  constexpr LevelCodes() {
    for (size_t i = 0; i < 16; ++i) {
      const int8_t level = (format == Format::mxfp4 ? fp4_levels : iq4_levels)[i];
      codes[i] = static_cast<std::byte>(level + zero - slope * i);
    }
  }

  std::byte codes[16]{};
};

template <Format format>
class PackedBlock {
 public:
  using S = Shape<format>;

  // Shifts and offsets are constants if `group` is one.
  SLUICE_INLINE PackedBlock(const std::byte* stored, size_t group)
      : stored_(stored), group_(group) {}

  SLUICE_INLINE Ints codes(size_t step) const {
    if constexpr (format == Format::q8_0) {
      return spread(with_sign(word(S::wide ? step / 2 : step)), step);
    } else if constexpr (S::eight_bits || format == Format::mxfp4) {
      static constexpr LevelCodes<format, S::zero> levels;
      return spread(look_up(levels.codes, level_nibbles(S::wide ? step / 2 : step)), step);
    } else if constexpr (format == Format::q2_k) {
      return bits(word(4 + group_ / 4 * 8 + step), group_ % 4 * 2, 0x03030303);
    } else if constexpr (format == Format::q3_k) {
      if (step < 6) return bits(word(3 * group_ + step / 2), step % 2 * 3, 0x07070707);
      return bits(word(3 * group_ + step - 6), 6, 0x03030303) |
             bits(word(3 * group_ + 2), step - 2, 0x04040404);
    } else if constexpr (format == Format::q6_k) {
      const size_t half = group_ / 4;
      const size_t run = group_ % 4;
      return nibbles(half * 16 + run % 2 * 8 + step, run / 2) |
             moved_bits(32 + half * 8 + step, 2 * run, 4, 0x30303030);
    } else if constexpr (format == Format::q5_k) {
      return nibbles(11 + group_ / 2 * 8 + step, group_ % 2) |
             moved_bits(3 + step, group_, 4, 0x10101010);
    } else if constexpr (format == Format::q4_k) {
      return nibbles(3 + group_ / 2 * 8 + step, group_ % 2);
    } else if constexpr (S::five_bits) {
      return nibbles(1 + step % 4, step / 4) | moved_bits(0, step, 4, 0x10101010);
    } else {
      return nibbles(step % 4, step / 4);
    }
  }

  SLUICE_INLINE Ints level_nibbles(size_t step) const {
    return nibbles((S::grouped ? 1 + 4 * group_ : 0) + step % 4, step / 4);
  }

  SLUICE_INLINE Floats scale(size_t part) const {
    if constexpr (format == Format::q6_k) {
      // The signed byte moves to the top of its lane, and the factor brings it back exactly.
      const Ints top = (word(48 + group_ / 2) >> (8 * (group_ % 2 * 2 + part))) << 24;
      return field(0) * splat(0x1p-24f) * to_floats(top);
    } else if constexpr (format == Format::q3_k) {
      const size_t i = 2 * group_ + part;
      if (i < 15) return centred_scale(bits(word(24 + i / 5), 26 - i % 5 * 6, 63));
      return centred_scale(bits(word(24), 0, 3) | moved_bits(25, 0, 2, 0x0C) |
                           moved_bits(26, 0, 4, 0x30));
    } else if constexpr (format == Format::iq4_xs) {
      // Loading the second field as bf16 puts it in the top half of its lane.
      const Ints tops = as_ints(load_bf16(stored_ + lanes * sizeof(uint16_t)));
      return centred_scale(bits(word(0), 4 * group_, 15) | bits(tops, 12 + 2 * group_, 0x30));
    } else if constexpr (format == Format::mxfp4) {
      // The exponent 0 counts as zero, and not as 2^-128.
      return as_floats(load_bytes(stored_) << 23) * splat(0.5f);
    } else if constexpr (S::grouped) {
      return field(0) * group_factor(part, 0);
    } else {
      return field(0);
    }
  }

  SLUICE_INLINE Floats offset(size_t part) const {
    const Floats stored = S::grouped ? (splat(0) - field(1)) * group_factor(part, 1) : field(1);
    return S::zero == 0 ? stored : fma(scale(0), splat(S::zero), stored);
  }

 private:
  SLUICE_INLINE Floats field(size_t i) const {
    return load_f16(stored_ + i * lanes * sizeof(uint16_t));
  }
  SLUICE_INLINE Ints word(size_t i) const {
    return load_words(stored_ + S::fields_bytes + i * vector_bytes);
  }

  SLUICE_INLINE static Ints bits(Ints words, size_t shift, uint32_t mask) {
    return (words >> static_cast<int>(shift)) & splat_word(mask);
  }
  SLUICE_INLINE Ints nibbles(size_t i, size_t high) const {
    return bits(word(i), 4 * high, 0x0F0F0F0F);
  }
  // Of word i, with bit `from` brought to `to`.
  SLUICE_INLINE Ints moved_bits(size_t i, size_t from, size_t to, uint32_t mask) const {
    if (from >= to) return bits(word(i), from - to, mask);
    return (word(i) << static_cast<int>(to - from)) & splat_word(mask);
  }

  // These are templates, so that an instruction set need provide only for its own ByteCodes.
  template <class Vector>
  SLUICE_INLINE static Vector with_sign(Vector packed) {
    if constexpr (S::has_sign) return flip_signs(packed);
    return packed;
  }
  template <class Vector>
  SLUICE_INLINE static Vector spread(Vector bytes, [[maybe_unused]] size_t step) {
    if constexpr (S::wide) return step % 2 == 0 ? bytes & splat_word(0x00FF00FF) : odd_bytes(bytes);
    return bytes;
  }

  // Exact, since the first has 11 bits and the second 6.
  SLUICE_INLINE Floats centred_scale(Ints factor) const {
    return fma(field(0), to_floats(factor), field(0) * splat(-32));
  }

  // `which` is 0 for the group's scale and 1 for its depth.
  SLUICE_INLINE Floats group_factor(size_t part, size_t which) const {
    if (format == Format::q2_k)
      return to_floats(bits(word(group_ / 2), group_ % 2 * 16 + 8 * part + 4 * which, 15));
    const size_t shift = group_ % 4 * 8;
    if (group_ < 4) return to_floats(bits(word(which), shift, 63));
    return to_floats(bits(word(2), shift + 4 * which, 15) | bits(word(which), shift + 2, 0x30));
  }

  const std::byte* stored_;
  size_t group_;
};

// The same block with the unpacking done, for use by many rows.
template <Format format>
struct UnpackedBlock {
  using S = Shape<format>;

  SLUICE_INLINE void fill(const PackedBlock<format>& packed) {
    SLUICE_UNROLL
    for (size_t step = 0; step < S::steps; ++step) all_codes[step] = packed.codes(step);
    for (size_t part = 0; part < S::parts; ++part) {
      factors[part] = packed.scale(part);
      if constexpr (S::has_offset) factors[S::parts + part] = packed.offset(part);
    }
  }

  SLUICE_INLINE Ints codes(size_t step) const { return all_codes[step]; }
  SLUICE_INLINE Floats scale(size_t part) const { return factors[part]; }
  SLUICE_INLINE Floats offset(size_t part) const { return factors[S::parts + part]; }

  Ints all_codes[S::steps];
  Floats factors[S::parts * (1 + S::has_offset)];
};

}  // namespace sluice::cpu::SLUICE_ISA
