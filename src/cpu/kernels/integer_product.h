#pragma once

#include "cpu/kernels/weight_blocks.h"

// Quantised weights times quantised rows. A block's dot product is an exact integer, and blocks are
// added in float and in order, so the shape of a tile changes no bit.
namespace sluice::cpu::SLUICE_ISA {

constexpr size_t block_values = 32;

// A panel is unpacked so many blocks at a time, which fit in the first-level cache. Prepared input
// lies slab by slab, and row by row inside a slab, so that it is read as one stream.
constexpr size_t slab_blocks = 16;

constexpr size_t input_index(size_t block, size_t row, size_t rows) {
  return (block / slab_blocks * rows + row) * slab_blocks + block % slab_blocks;
}

template <Format format>
struct InputBlock {
  uint32_t words[Shape<format>::steps];
  uint32_t starts[2];  // of each part's chain
  float scale;
  float total;  // of the values, which meets the weights' offset
};

// These are templates, so that an instruction set with no use for wide codes need not provide for
// them.
template <Format format, class Vector>
SLUICE_INLINE void store_inputs(std::byte* words, const Vector (&codes)[2]) {
  for (size_t half = 0; half < 2; ++half) {
    if constexpr (Shape<format>::wide) {
      store_paired_i16(words + half * lanes * sizeof(int16_t), codes[half]);
    } else {
      store_i8(words + half * lanes, codes[half]);
    }
  }
}

template <Format format, class Vector>
SLUICE_INLINE uint32_t chain_start(Vector inputs) {
  if constexpr (Shape<format>::wide) {
    return halves_start(inputs, Shape<format>::zero);
  } else {
    return dot_start(inputs, Shape<format>::zero);
  }
}

template <Format format, class Vector>
SLUICE_INLINE Vector dot_step(Vector chain, Vector codes, Vector inputs) {
  if constexpr (Shape<format>::wide) {
    return dot_halves(chain, codes, inputs);
  } else {
    return dot_bytes(chain, codes, inputs);
  }
}

template <Format format>
void quantise_row(const float* x, size_t columns, size_t row, size_t rows, std::byte* prepared) {
  using S = Shape<format>;
  for (size_t b = 0; b < columns / block_values; ++b, x += block_values) {
    InputBlock<format>& block =
        reinterpret_cast<InputBlock<format>*>(prepared)[input_index(b, row, rows)];
    const Quantised values = quantise(load(x), load(x + lanes));
    const Ints both = values.codes[0] + values.codes[1];
    store_inputs<format>(reinterpret_cast<std::byte*>(block.words), values.codes);
    block.scale = values.scale;
    if constexpr (S::has_offset) block.total = values.scale * sum(to_floats(both));
    for (size_t part = 0; S::zero != 0 && part < S::parts; ++part) {
      block.starts[part] = chain_start<format>(S::parts == 1 ? both : values.codes[part]);
    }
  }
}

// Adds one block to the sums of `height` rows.
template <Format format, size_t height, class Block>
SLUICE_INLINE void add_block(const Block& weights, const InputBlock<format>* input,
                             Floats (&sums)[height][1]) {
  using S = Shape<format>;
  constexpr size_t steps = S::steps / S::parts;
  SLUICE_UNROLL
  for (size_t part = 0; part < S::parts; ++part) {
    Ints chains[height];
    SLUICE_UNROLL
    for (size_t r = 0; r < height; ++r) {
      chains[r] = splat_word(S::zero == 0 ? 0 : input[r * slab_blocks].starts[part]);
    }
    SLUICE_UNROLL
    for (size_t i = 0; i < steps; ++i) {
      const size_t step = part * steps + i;
      const Ints codes = weights.codes(step);
      SLUICE_UNROLL
      for (size_t r = 0; r < height; ++r) {
        chains[r] =
            dot_step<format>(chains[r], codes, splat_word(input[r * slab_blocks].words[step]));
      }
    }
    const Floats scale = weights.scale(part);
    Floats offset = scale;
    if constexpr (S::has_offset) offset = weights.offset();
    SLUICE_UNROLL
    for (size_t r = 0; r < height; ++r) {
      const InputBlock<format>& row = input[r * slab_blocks];
      const Floats dot = to_floats(S::wide ? chains[r] : dot_total(chains[r]));
      sums[r][0] = fma(dot, scale * splat(row.scale), sums[r][0]);
      if constexpr (S::has_offset) sums[r][0] = fma(offset, splat(row.total), sums[r][0]);
    }
  }
}

// Meanwhile fetches as many packed blocks from `next`, unless that is null.
template <Format format, size_t height>
[[gnu::noinline]] void add_unpacked(const UnpackedBlock<format>* slab, size_t blocks,
                                    const InputBlock<format>* input, const std::byte* next,
                                    float* sums) {
  constexpr size_t bytes = Shape<format>::block_bytes;
  Floats tile[height][1];
  load_tile(tile, sums, lanes);
  for (size_t b = 0; b < blocks; ++b) {
    if (next) prefetch<bytes>(next, b * bytes);
    add_block(slab[b], input + b, tile);
  }
  store_tile(tile, sums, lanes);
}

// Adds one panel's products to `sums`, which has a vector for each row. The panel is unpacked once
// for all the rows.
template <Format format>
void integer_panel(const std::byte* panel, const std::byte* prepared, size_t rows, size_t columns,
                   float* sums) {
  for (size_t first = 0; first < columns / block_values; first += slab_blocks) {
    const size_t blocks = least(slab_blocks, columns / block_values - first);
    const auto* input = reinterpret_cast<const InputBlock<format>*>(prepared) + first * rows;
    UnpackedBlock<format> slab[slab_blocks];
    for (size_t b = 0; b < blocks; ++b) slab[b].fill({panel, first + b});
    const std::byte* next = panel + (first + blocks) * Shape<format>::block_bytes;
    for (size_t row = 0; row < rows; row += integer_tile_rows) {
      with_count<integer_tile_rows>(least(integer_tile_rows, rows - row), [&]<size_t height> {
        add_unpacked<format, height>(slab, blocks, input + row * slab_blocks,
                                     row == 0 ? next : nullptr, sums + row * lanes);
      });
    }
  }
}

// The same for a few rows and several panels, `stride` bytes apart. Few rows wait for memory, which
// serves several streams faster than one.
template <Format format, size_t rows>
[[gnu::noinline]] void stream_panels(const std::byte* panels, size_t count, size_t stride,
                                     const std::byte* prepared, size_t columns, float* sums) {
  for (size_t b = 0; b < columns / block_values; ++b) {
    const auto* input =
        reinterpret_cast<const InputBlock<format>*>(prepared) + input_index(b, 0, rows);
    for (size_t i = 0; i < count; ++i) {
      const PackedBlock<format> block(panels + i * stride, b);
      const auto add_tile = [&]<size_t height>(size_t row) {
        Floats tile[height][1];
        load_tile(tile, sums + (i * rows + row) * lanes, lanes);
        add_block(block, input + row * slab_blocks, tile);
        store_tile(tile, sums + (i * rows + row) * lanes, lanes);
      };
      // Unpacking a block again for each tile costs less than sums that leave the registers.
      constexpr size_t rest = rows % integer_tile_rows;
#pragma GCC unroll 1
      for (size_t row = 0; row + integer_tile_rows <= rows; row += integer_tile_rows)
        add_tile.template operator()<integer_tile_rows>(row);
      if constexpr (rest > 0) add_tile.template operator()<rest>(rows - rest);
    }
  }
}

}  // namespace sluice::cpu::SLUICE_ISA
