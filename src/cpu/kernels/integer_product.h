#pragma once

#include "cpu/kernels/weight_blocks.h"

// Quantised weights times quantised rows. A block's dot product is an exact integer, and blocks are
// added in float and in order, so the shape of a tile changes no bit.
namespace sluice::cpu::SLUICE_ISA {

constexpr size_t block_values = 32;

// A panel is unpacked one slab at a time, which fills half of the first-level cache.
template <Format format>
constexpr size_t slab_blocks = Shape<format>::wide ? 16 : 32;

// Prepared input lies in the order of its use: by slab, by tile of rows, by block and by row.
template <Format format>
constexpr size_t input_index(size_t block, size_t blocks, size_t row, size_t rows) {
  const size_t slab = block / slab_blocks<format> * slab_blocks<format>;
  const size_t tile = row / integer_tile_rows * integer_tile_rows;
  return slab * rows + tile * least(slab_blocks<format>, blocks - slab) +
         (block - slab) * least(integer_tile_rows, rows - tile) + row - tile;
}

template <Format format>
struct InputBlock {
  uint32_t words[Shape<format>::steps];
  uint32_t starts[2];  // of each part's chain
  float scale;
  // Of each part's values, which meet the weights' offset.
  float totals[Shape<format>::has_offset ? Shape<format>::parts : 1];
};

// An IQ4 level is 16 * (nibble - 8) + (rest - 11), and both are narrow codes. With too few rows to
// share the work of widening a level, two narrow products take less.
template <Format format>
constexpr bool splits_levels(size_t rows) {
  return Shape<format>::wide && format != Format::q8_0 && rows <= 2;
}
constexpr uint32_t split_zeros[] = {8, 11};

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

// An instruction set may have a better one.
template <class Vector>
SLUICE_INLINE Vector dot_word(Vector chain, Vector codes, const uint32_t* words, size_t step) {
  return dot_bytes(chain, codes, splat_word(words[step]));
}

template <Format format, class Vector>
SLUICE_INLINE Vector dot_step(Vector chain, Vector codes, const uint32_t* words, size_t step) {
  if constexpr (Shape<format>::wide) {
    return dot_halves(chain, codes, splat_word(words[step]));
  } else {
    return dot_word(chain, codes, words, step);
  }
}

template <Format format>
void quantise_row(const float* x, size_t columns, size_t row, size_t rows, std::byte* prepared) {
  using S = Shape<format>;
  const size_t blocks = columns / block_values;
  for (size_t b = 0; b < blocks; ++b, x += block_values) {
    InputBlock<format>& block =
        reinterpret_cast<InputBlock<format>*>(prepared)[input_index<format>(b, blocks, row, rows)];
    const Quantised values = quantise(load(x), load(x + lanes));
    const Ints both = values.codes[0] + values.codes[1];
    auto* words = reinterpret_cast<std::byte*>(block.words);
    block.scale = values.scale;
    if (splits_levels<format>(rows)) {
      store_inputs<Format::q4_0>(words, values.codes);
      for (size_t i = 0; i < 2; ++i) block.starts[i] = dot_start(both, split_zeros[i]);
      continue;
    }
    store_inputs<format>(words, values.codes);
    for (size_t part = 0; part < S::parts; ++part) {
      const Ints codes = S::parts == 1 ? both : values.codes[part];
      if constexpr (S::has_offset) block.totals[part] = values.scale * sum(to_floats(codes));
      if constexpr (S::zero != 0) block.starts[part] = chain_start<format>(codes);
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
      chains[r] = splat_word(S::zero == 0 ? 0 : input[r].starts[part]);
    }
    SLUICE_UNROLL
    for (size_t i = 0; i < steps; ++i) {
      const size_t step = part * steps + i;
      const Ints codes = weights.codes(step);
      SLUICE_UNROLL
      for (size_t r = 0; r < height; ++r) {
        chains[r] = dot_step<format>(chains[r], codes, input[r].words, step);
      }
    }
    const Floats scale = weights.scale(part);
    Floats offset = scale;
    if constexpr (S::has_offset) offset = weights.offset(part);
    SLUICE_UNROLL
    for (size_t r = 0; r < height; ++r) {
      const InputBlock<format>& row = input[r];
      const Floats dot = to_floats(S::wide ? chains[r] : dot_total(chains[r]));
      sums[r][0] = fma(dot, scale * splat(row.scale), sums[r][0]);
      if constexpr (S::has_offset) sums[r][0] = fma(offset, splat(row.totals[part]), sums[r][0]);
    }
  }
}

template <Format format, size_t height>
SLUICE_INLINE void add_split_levels(const PackedBlock<format>& weights,
                                    const InputBlock<format>* input, Floats (&sums)[height][1]) {
  static constexpr LevelCodes<format, 16 * split_zeros[0] + split_zeros[1], 16> rests;
  Ints chains[height][2];
  for_tile<height, 2>([&](size_t r, size_t i) { chains[r][i] = splat_word(input[r].starts[i]); });
  SLUICE_UNROLL
  for (size_t step = 0; step < 8; ++step) {
    const Ints nibbles = weights.level_nibbles(step);
    const Ints codes[] = {nibbles, look_up(rests.codes, nibbles)};
    for_tile<height, 2>([&](size_t r, size_t i) {
      chains[r][i] = dot_word(chains[r][i], codes[i], input[r].words, step);
    });
  }
  const Floats scale = weights.scale(0);
  for_each<height>([&](size_t r) {
    const Floats dot = to_floats((dot_total(chains[r][0]) << 4) + dot_total(chains[r][1]));
    sums[r][0] = fma(dot, scale * splat(input[r].scale), sums[r][0]);
  });
}

// Meanwhile fetches the input that follows and, unless `next` is null, half as many packed blocks
// from there.
template <Format format, size_t height>
[[gnu::noinline]] void add_unpacked(const UnpackedBlock<format>* slab, size_t blocks,
                                    const InputBlock<format>* input, const std::byte* next,
                                    float* sums) {
  constexpr size_t bytes = Shape<format>::block_bytes / 2;
  Floats tile[height][1];
  load_tile(tile, sums, lanes);
  for (size_t b = 0; b < blocks; ++b, input += height) {
    if (next) prefetch<bytes, Reach::second_level>(next, b * bytes);
    prefetch<height * sizeof *input>(input, 1024);
    add_block(slab[b], input, tile);
  }
  store_tile(tile, sums, lanes);
}

// Adds one panel's products to `sums`, which has a vector for each row. The panel is unpacked once
// for all the rows, which are more than one tile.
template <Format format>
void integer_panel(const std::byte* panel, const std::byte* prepared, size_t rows, size_t columns,
                   float* sums) {
  using S = Shape<format>;
  const auto* input = reinterpret_cast<const InputBlock<format>*>(prepared);
  for (size_t first = 0; first < columns / block_values; first += slab_blocks<format>) {
    const size_t blocks = least(slab_blocks<format>, columns / block_values - first);
    UnpackedBlock<format> slab[slab_blocks<format>];
    for (size_t b = 0; b < blocks; b += S::blocks, panel += S::bytes) {
      SLUICE_UNROLL
      for (size_t group = 0; group < S::blocks; ++group) slab[b + group].fill({panel, group});
    }
    for (size_t row = 0; row < rows; row += integer_tile_rows) {
      const size_t tile = row / integer_tile_rows;
      const std::byte* next = tile < 2 ? ahead(panel, tile * blocks * S::block_bytes / 2) : nullptr;
      with_count<integer_tile_rows>(least(integer_tile_rows, rows - row), [&]<size_t height> {
        add_unpacked<format, height>(slab, blocks, input, next, sums + row * lanes);
        input += height * blocks;
      });
    }
  }
}

// The same for one tile of rows and several panels, `stride` bytes apart. Few rows wait for memory,
// which serves several streams faster than one.
template <Format format, size_t rows>
[[gnu::noinline]] void stream_panels(const std::byte* panels, size_t count, size_t stride,
                                     const std::byte* prepared, size_t columns, float* sums) {
  using S = Shape<format>;
  const auto* input = reinterpret_cast<const InputBlock<format>*>(prepared);
  for (size_t b = 0; b < columns / block_values; b += S::blocks, panels += S::bytes) {
    const auto add_group = [&](size_t group) __attribute__((always_inline)) {
      for (size_t i = 0; i < count; ++i) {
        const std::byte* stored = panels + i * stride;
        prefetch<S::block_bytes>(stored, group * S::block_bytes + S::bytes + 128);
        Floats tile[rows][1];
        load_tile(tile, sums + i * rows * lanes, lanes);
        const PackedBlock<format> weights(stored, group);
        if constexpr (splits_levels<format>(rows)) {
          add_split_levels(weights, input + (b + group) * rows, tile);
        } else {
          add_block(weights, input + (b + group) * rows, tile);
        }
        store_tile(tile, sums + i * rows * lanes, lanes);
      }
    };
    // More rows share the cost of a group's shifts, and their code would be too long unrolled.
    if constexpr (rows <= 2) {
      SLUICE_UNROLL
      for (size_t group = 0; group < S::blocks; ++group) add_group(group);
    } else {
      for (size_t group = 0; group < S::blocks; ++group) add_group(group);
    }
  }
}

}  // namespace sluice::cpu::SLUICE_ISA
