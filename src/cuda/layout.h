#pragma once

#include <cstddef>
#include <cstdint>

#include "base/host_device.h"
#include "tensor/format.h"

// Where each number lies in a GPU's memory. Weights, inputs, keys and values are all kept in the
// order in which a warp hands them to a tensor core, so every load is one run of bytes. A warp is
// eight quads of lanes: quad q holds rows q and q + 8 of an operand, and its lanes share their
// columns.
namespace sluice::cuda {

constexpr uint32_t warp_lanes = 32;
constexpr uint32_t panel_outputs = 16;
constexpr uint32_t group_columns = 32;  // that one product of a tensor core takes
constexpr uint32_t part_groups = 8;     // a sum is cut after so many, and its parts added in order
constexpr uint32_t tile_rows = 8;
constexpr uint32_t tall_tiles = 8;
constexpr uint32_t no_row = UINT32_MAX;

SLUICE_HOST_DEVICE constexpr uint32_t parts_of(uint32_t columns) {
  return (columns + part_groups * group_columns - 1) / (part_groups * group_columns);
}

constexpr Format tiled_formats[] = {Format::f32,  Format::f16,  Format::bf16, Format::q8_0,
                                    Format::q4_0, Format::q4_1, Format::q5_0, Format::q5_1,
                                    Format::q4_k, Format::q5_k, Format::q6_k};

SLUICE_HOST_DEVICE constexpr bool has_codes(Format format) { return format >= Format::q8_0; }

// A stored block, as 16-byte chunks of codes and the 16-bit fields around them. Floats count as
// blocks of 32.
struct BlockShape {
  uint32_t values;
  uint32_t fields_before;
  uint32_t chunks;
  uint32_t fields_after = 0;

  SLUICE_HOST_DEVICE constexpr uint32_t bytes() const {
    return 16 * chunks + 2 * (fields_before + fields_after);
  }
  SLUICE_HOST_DEVICE constexpr uint32_t tile_bytes() const { return panel_outputs * bytes(); }
  SLUICE_HOST_DEVICE constexpr uint32_t blocks(uint32_t columns) const {
    return (columns + values - 1) / values;
  }

  // A tile is one block of each of a panel's rows. These are offsets in it.
  SLUICE_HOST_DEVICE static constexpr uint32_t word(uint32_t row, uint32_t chunk, uint32_t index) {
    return 256 * chunk + 32 * (row % 8) + 8 * index + 4 * (row / 8);
  }
  SLUICE_HOST_DEVICE constexpr uint32_t field(uint32_t row, uint32_t index) const {
    return 256 * chunks + 32 * index + 4 * (row % 8) + 2 * (row / 8);
  }
};

SLUICE_HOST_DEVICE constexpr BlockShape block_shape(Format format) {
  switch (format) {
    case Format::f32:
      return {32, 0, 8};
    case Format::f16:
    case Format::bf16:
      return {32, 0, 4};
    case Format::q8_0:
      return {32, 1, 2};
    case Format::q4_0:
      return {32, 1, 1};
    case Format::q4_1:
      return {32, 2, 1};
    case Format::q5_0:
      return {32, 3, 1};
    case Format::q5_1:
      return {32, 4, 1};
    case Format::q4_k:
      return {256, 8, 8};
    case Format::q5_k:
      return {256, 8, 10};
    default:
      return {256, 0, 12, 9};  // q6_k, the last of tiled_formats
  }
}

// Of a group's 32 columns, the one that is a lane's element, from 0 to 7.
SLUICE_HOST_DEVICE constexpr uint32_t column_of(Format format, uint32_t lane, uint32_t element) {
  const uint32_t a_word = has_codes(format) ? 4 : format == Format::f32 ? 1 : 2;
  return (element / a_word * 4 + lane % 4) * a_word + element % a_word;
}

// One group of a tile of a product's input: each lane's eight elements, and after codes each row's
// scale and sum.
SLUICE_HOST_DEVICE constexpr uint32_t input_group_bytes(Format weights) {
  return has_codes(weights) ? 8 * warp_lanes + 8 * tile_rows : 32 * warp_lanes;
}

SLUICE_HOST_DEVICE constexpr size_t input_tile_bytes(Format weights, uint32_t columns) {
  return size_t{parts_of(columns)} * part_groups * input_group_bytes(weights);
}

constexpr uint32_t strip_slots = 16;
constexpr uint32_t page_strips = 4;
constexpr uint32_t slots_a_page = page_strips * strip_slots;
constexpr uint32_t segment_slots = 256;  // softmax is taken over so many, and merged in order
constexpr uint32_t step_dims = 16;
constexpr uint32_t slice_steps = 8;  // of a head's values, that one warp sums
constexpr uint32_t most_head_dim = 256;

enum class Side : uint8_t { keys, values };

// One layer's view of the cache's pages. A page has each head's keys and then its values.
struct CacheView {
  std::byte* pages;
  size_t page_bytes;
  size_t side_bytes;
  Format format;
  uint32_t heads;
  uint32_t dim;
  uint32_t steps;  // of 16 dimensions, with the padding

  SLUICE_HOST_DEVICE size_t side_offset(uint32_t head, Side side) const {
    return (2 * head + static_cast<uint32_t>(side)) * side_bytes;
  }
  SLUICE_HOST_DEVICE std::byte* page(uint32_t id) const { return pages + id * page_bytes; }

  // A lane's eight elements of a strip and a step lie together.
  SLUICE_HOST_DEVICE uint32_t first_element(uint32_t strip, uint32_t step, uint32_t lane) const {
    return ((strip * steps + step) * warp_lanes + lane) * 8;
  }

  // Keys are summed over dimensions, and values over slots.
  SLUICE_HOST_DEVICE uint32_t element(Side side, uint32_t slot, uint32_t index) const {
    const uint32_t kept = (side == Side::keys ? slot : index) % 16;
    const uint32_t summed = (side == Side::keys ? index : slot) % 16;
    return first_element(slot / strip_slots, index / step_dims, kept % 8 * 4 + summed % 8 / 2) +
           kept / 8 * 4 + summed / 8 * 2 + summed % 2;
  }

  // In q8_0, the scales follow the codes.
  SLUICE_HOST_DEVICE uint32_t scale_offset(uint32_t slot, uint32_t index) const {
    return slots_a_page * steps * step_dims + 2 * (index / 32 * slots_a_page + slot);
  }

  bool operator==(const CacheView&) const = default;
};

}  // namespace sluice::cuda
