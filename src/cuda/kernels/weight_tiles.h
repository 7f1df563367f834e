#pragma once

#include "cuda/kernels/simt.h"

// Reads a lane's share of a tile of weights: eight columns of a group, in two rows.
namespace sluice::cuda {

template <Format format>
struct TileReader {
  const std::byte* tile;
  uint32_t lane;

  // `half` is 0 for the upper of the lane's rows, and 1 for the lower.
  SLUICE_HOST_DEVICE uint32_t word(uint32_t chunk, uint32_t half) const {
    return load<Pack<uint32_t, 2>>(tile + BlockShape::word(lane / 4, chunk, lane % 4)).at[half];
  }
  SLUICE_HOST_DEVICE uint32_t field(uint32_t index, uint32_t half) const {
    return load<uint32_t>(tile + block_shape(format).field(lane / 4, index)) >> 16 * half & 0xFFFF;
  }

  // In q4_k and q5_k: `which` is 0 for the group's scale and 1 for its depth.
  SLUICE_HOST_DEVICE float factor(uint32_t group, uint32_t which, uint32_t half) const {
    const auto byte = [&](uint32_t i) { return field(2 + i / 2, half) >> 8 * (i % 2) & 0xFF; };
    const uint32_t first = byte(4 * which + group % 4);
    const uint32_t six =
        group < 4 ? first & 63 : (byte(4 + group) >> 4 * which & 15) | first >> 6 << 4;
    return widen(field(which, half)) * static_cast<float>(six);
  }

  // Four signed codes, from the group's first 16 columns or, with `late`, from its last.
  SLUICE_HOST_DEVICE uint32_t codes(uint32_t group, uint32_t late, uint32_t half) const {
    constexpr uint32_t ones = 0x01010101;
    const auto nibbles = [&](uint32_t chunk, uint32_t high) {
      return word(chunk, half) >> 4 * high & 15 * ones;
    };
    // The top bit of each byte keeps a borrow from the next.
    const auto minus = [](uint32_t bytes, uint32_t zero) {
      return ((bytes | 128 * ones) - zero * ones) ^ 128 * ones;
    };
    if constexpr (format == Format::q8_0) {
      return word(late, half);
    } else if constexpr (format == Format::q4_0) {
      return minus(nibbles(0, late), 8);
    } else if constexpr (format == Format::q4_1) {
      return nibbles(0, late);
    } else if constexpr (format == Format::q5_0 || format == Format::q5_1) {
      const uint32_t fifths = field((format == Format::q5_0 ? 1 : 2) + late, half) >> lane % 4 * 4;
      const uint32_t five = nibbles(0, late) | ((fifths & 15) * 0x00204081 & ones) << 4;
      return format == Format::q5_0 ? minus(five, 16) : five;
    } else if constexpr (format == Format::q4_k) {
      return nibbles(group / 2 * 2 + late, group % 2);
    } else if constexpr (format == Format::q5_k) {
      return nibbles(2 + group / 2 * 2 + late, group % 2) | (word(late, half) >> group & ones) << 4;
    } else {
      const uint32_t tops = word(8 + group / 4 * 2 + late, half) >> group % 4 * 2 & 3 * ones;
      return minus(nibbles(group / 4 * 4 + group % 2 * 2 + late, group % 4 / 2) | tops << 4, 32);
    }
  }

  // A weight is its code times this, less the depth. Only in q6_k does it depend on `late`.
  SLUICE_HOST_DEVICE float scale(uint32_t group, uint32_t late, uint32_t half) const {
    if constexpr (format == Format::q6_k) {
      return widen(field(8, half)) * static_cast<int8_t>(field(group, half) >> 8 * late);
    } else if constexpr (format == Format::q4_k || format == Format::q5_k) {
      return factor(group, 0, half);
    } else {
      return widen(field(0, half));
    }
  }

  static constexpr bool has_depth = format == Format::q4_1 || format == Format::q5_1 ||
                                    format == Format::q4_k || format == Format::q5_k;

  SLUICE_HOST_DEVICE float depth(uint32_t group, uint32_t half) const {
    if constexpr (format == Format::q4_1 || format == Format::q5_1) {
      return -widen(field(1, half));
    } else if constexpr (has_depth) {
      return factor(group, 1, half);
    } else {
      return 0;
    }
  }

  SLUICE_HOST_DEVICE float value(uint32_t group, uint32_t element, uint32_t half) const {
    if constexpr (format == Format::f32) {
      return bits_as<float>(word(element, half));
    } else if constexpr (has_codes(format)) {
      const auto code = static_cast<int8_t>(codes(group, element / 4, half) >> element % 4 * 8);
      return scale(group, element / 4, half) * code - depth(group, half);
    } else {
      const uint32_t bits = word(element / 2, half) >> element % 2 * 16;
      return format == Format::f16 ? widen(bits) : bits_as<float>(bits << 16);
    }
  }
};

// The tiles of one panel of a matrix.
template <Format format>
struct Panel {
  static constexpr uint32_t groups_a_block = block_shape(format).values / group_columns;

  SLUICE_HOST_DEVICE Panel(const std::byte* matrix, uint32_t columns, uint32_t index)
      : blocks(block_shape(format).blocks(columns)),
        tiles(matrix + size_t{index} * blocks * block_shape(format).tile_bytes()) {}

  // Past its end it gives the last again, which a product then meets with zeros.
  SLUICE_HOST_DEVICE TileReader<format> reader(uint32_t group, uint32_t lane) const {
    return {tiles + least(group / groups_a_block, blocks - 1) * block_shape(format).tile_bytes(),
            lane};
  }

  uint32_t blocks;
  const std::byte* tiles;
};

}  // namespace sluice::cuda
