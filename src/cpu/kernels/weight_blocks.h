#pragma once

#include "cpu/kernels/common.h"

// Reads the packed panels of packing.h. Whatever its format, a block of 32 inputs by 16 outputs is
// seen as codes, four to a lane, with value = scale * (code - zero) + offset.
namespace sluice::cpu::SLUICE_ISA {

template <Format format>
struct Shape {
  static constexpr bool grouped =
      format == Format::q4_k || format == Format::q5_k || format == Format::q6_k;
  static constexpr bool has_offset = format == Format::q4_1 || format == Format::q5_1 ||
                                     format == Format::q4_k || format == Format::q5_k;
  static constexpr bool five_bits =
      format == Format::q5_0 || format == Format::q5_1 || format == Format::q5_k;
  static constexpr bool has_sign = format == Format::q8_0 && byte_codes == ByteCodes::with_sign;
  static constexpr uint32_t zero = has_sign                 ? 0
                                   : format == Format::q8_0 ? 128
                                   : format == Format::q6_k ? 32
                                   : five_bits              ? 16
                                   : format == Format::q4_0 ? 8
                                                            : 0;

  // Codes and inputs are spread to 16 bits, two to a lane.
  static constexpr bool wide = format == Format::q8_0 && byte_codes == ByteCodes::widened;
  static constexpr size_t steps = wide ? 16 : 8;

  // q6_k has a scale for each half of a block.
  static constexpr size_t parts = format == Format::q6_k ? 2 : 1;

  // A stored block: its f16 fields, then its words.
  static constexpr size_t blocks = grouped ? 8 : 1;
  static constexpr size_t fields_bytes = (has_offset ? 2 : 1) * lanes * sizeof(uint16_t);
  static constexpr size_t words = format == Format::q8_0   ? 8
                                  : format == Format::q4_k ? 35
                                  : format == Format::q5_k ? 43
                                  : format == Format::q6_k ? 52
                                  : five_bits              ? 5
                                                           : 4;
  static constexpr size_t bytes = fields_bytes + words * vector_bytes;
  static constexpr size_t block_bytes = bytes / blocks;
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
      return eight_bits(word(S::wide ? step / 2 : step), step);
    } else if constexpr (format == Format::q6_k) {
      const size_t half = group_ / 4;
      const size_t run = group_ % 4;
      return nibbles(half * 16 + run % 2 * 8 + step, run / 2) |
             high_bits(32 + half * 8 + step, 2 * run, 0x30303030);
    } else if constexpr (format == Format::q5_k) {
      return nibbles(11 + group_ / 2 * 8 + step, group_ % 2) |
             high_bits(3 + step, group_, 0x10101010);
    } else if constexpr (format == Format::q4_k) {
      return nibbles(3 + group_ / 2 * 8 + step, group_ % 2);
    } else if constexpr (S::five_bits) {
      return nibbles(1 + step % 4, step / 4) | high_bits(0, step, 0x10101010);
    } else {
      return nibbles(step % 4, step / 4);
    }
  }

  SLUICE_INLINE Floats scale(size_t part) const {
    if constexpr (format == Format::q6_k) {
      // The signed byte moves to the top of its lane, and the factor brings it back exactly.
      const Ints top = (word(48 + group_ / 2) >> (8 * (group_ % 2 * 2 + part))) << 24;
      return field(0) * splat(0x1p-24f) * to_floats(top);
    } else if constexpr (S::grouped) {
      return field(0) * group_factor(0);
    } else {
      return field(0);
    }
  }

  SLUICE_INLINE Floats offset() const {
    const Floats stored = S::grouped ? splat(0) - field(1) * group_factor(1) : field(1);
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
  // Moves bit `first` of each byte to just above a nibble.
  SLUICE_INLINE Ints high_bits(size_t i, size_t first, uint32_t mask) const {
    if (first >= 4) return bits(word(i), first - 4, mask);
    return (word(i) << static_cast<int>(4 - first)) & splat_word(mask);
  }

  // A template, so that an instruction set need provide only for its own ByteCodes.
  template <class Vector>
  SLUICE_INLINE static Vector eight_bits(Vector packed, [[maybe_unused]] size_t step) {
    if constexpr (S::wide) {
      return step % 2 == 0 ? packed & splat_word(0x00FF00FF) : odd_bytes(packed);
    } else if constexpr (S::has_sign) {
      return flip_signs(packed);
    } else {
      return packed;
    }
  }

  // `which` is 0 for the group's scale and 1 for its depth.
  SLUICE_INLINE Floats group_factor(size_t which) const {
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
    for (size_t part = 0; part < S::parts; ++part) factors[part] = packed.scale(part);
    if constexpr (S::has_offset) factors[S::parts] = packed.offset();
  }

  SLUICE_INLINE Ints codes(size_t step) const { return all_codes[step]; }
  SLUICE_INLINE Floats scale(size_t part) const { return factors[part]; }
  SLUICE_INLINE Floats offset() const { return factors[S::parts]; }

  Ints all_codes[S::steps];
  Floats factors[S::parts + S::has_offset];
};

}  // namespace sluice::cpu::SLUICE_ISA
