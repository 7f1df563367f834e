#pragma once

#include "cuda/kernels/arithmetic.h"
#include "cuda/kernels/weight_tiles.h"

// Products of rows and matrices. One row and many go through the same part_of(), and add its
// results in the same order, so they give the same bits.
namespace sluice::cuda {

SLUICE_DEVICE void run(const PrepareInput& task) {
  const uint32_t lane = lane_index();
  const uint32_t group = block_y() * part_groups + warp_index();
  const uint32_t row = task.rows[block_x() * tile_rows + lane / quad_lanes];
  std::byte* out = task.out + block_x() * input_tile_bytes(task.weights, task.columns) +
                   group * input_group_bytes(task.weights);
  Pack<float, 8> values;
  float top = 0;
  SLUICE_UNROLL
  for (uint32_t i = 0; i < 8; ++i) {
    const uint32_t column = group * group_columns + column_of(task.weights, lane, i);
    const bool exists = row != no_row && column < task.columns;
    values.at[i] = exists ? task.in[size_t{row} * task.columns + column] : 0;
    top = fmaxf(top, fabsf(values.at[i]));
  }
  if (!has_codes(task.weights)) {
    reinterpret_cast<Pack<float, 8>*>(out)[lane] = values;
    return;
  }
  top = across(quad_lanes, top, Greatest());
  Pack<uint32_t, 2> codes{};
  int sum = 0;
  SLUICE_UNROLL
  for (uint32_t i = 0; i < 8; ++i) {
    const int code = code_of(values.at[i], top);
    codes.at[i / 4] |= static_cast<uint32_t>(code & 0xFF) << i % 4 * 8;
    sum += code;
  }
  reinterpret_cast<Pack<uint32_t, 2>*>(out)[lane] = codes;
  const float total = across(quad_lanes, static_cast<float>(sum), Plus());
  if (lane % quad_lanes == 0) {
    reinterpret_cast<Pack<float, 2>*>(out + 8 * warp_lanes)[lane / quad_lanes] = {
        {top / 127, top / 127 * total}};
  }
}

// A lane's sums: for each of two panels and each tile, two outputs by two rows.
template <uint32_t tiles>
using Sums = float[2][tiles][4];

template <Format format, uint32_t tiles>
SLUICE_DEVICE void add_codes(const TileReader<format>& weights, uint32_t group,
                             const std::byte* input, size_t tile_bytes, float (*sums)[4]) {
  // A small integer added to this is the same number added to the float with these bits, which
  // spares a conversion that most GPUs are slow at.
  constexpr int shifter_bits = 0x4B400000;
  constexpr float shifter = 0x1.8p23f;
  constexpr uint32_t pieces = format == Format::q6_k ? 2 : 1;
  SLUICE_UNROLL
  for (uint32_t piece = 0; piece < pieces; ++piece) {
    uint32_t codes[4];
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 4; ++i)
      codes[i] = pieces == 1 || i / 2 == piece ? weights.codes(group, i / 2, i % 2) : 0;
    const float scales[] = {weights.scale(group, piece, 0), weights.scale(group, piece, 1)};
    const float depths[] = {weights.depth(group, 0), weights.depth(group, 1)};
    SLUICE_UNROLL
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      const std::byte* own = input + tile * tile_bytes;
      const auto x = load<Pack<uint32_t, 2>>(own + 8 * weights.lane);
      const auto of_rows = load<Pack<float, 4>>(own + 8 * warp_lanes + weights.lane % 4 * 16);
      int dots[] = {shifter_bits, shifter_bits, shifter_bits, shifter_bits};
      multiply_bytes(codes, x.at, dots);
      SLUICE_UNROLL
      for (uint32_t i = 0; i < 4; ++i) {
        float& sum = sums[tile][i];
        sum = fmaf(bits_as<float>(dots[i]) - shifter, scales[i / 2] * of_rows.at[i % 2 * 2], sum);
        if constexpr (TileReader<format>::has_depth)
          sum = fmaf(-depths[i / 2], of_rows.at[i % 2 * 2 + 1], sum);
      }
    }
  }
}

template <Format format, uint32_t tiles>
SLUICE_DEVICE void add_floats(const TileReader<format>& weights, const std::byte* input,
                              size_t tile_bytes, float (*sums)[4]) {
  SLUICE_UNROLL
  for (uint32_t i = 0; i < 8; i += 2) {
    const float w[] = {weights.value(0, i, 0), weights.value(0, i, 1), weights.value(0, i + 1, 0),
                       weights.value(0, i + 1, 1)};
    SLUICE_UNROLL
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      const auto x = load<Pack<float, 2>>(input + tile * tile_bytes + 32 * weights.lane + 4 * i);
      multiply_floats<format != Format::f32>(w, x.at, sums[tile]);
    }
  }
}

// A warp's two panels of a matrix, and its block's rows.
template <Format format, uint32_t tiles>
struct Product {
  const Multiply& task;
  const Multiply::Matrix& matrix;
  uint32_t first_panel;

  SLUICE_DEVICE bool is_idle() const {
    return first_panel * panel_outputs >= matrix.outputs ||
           (task.experts && task.experts[block_x()] == no_row);
  }

  SLUICE_DEVICE void part_of(uint32_t part, Sums<tiles>& sums) const {
    const std::byte* weights =
        task.experts ? matrix.experts[task.experts[block_x()]] : matrix.tiles;
    const uint32_t last_panel = (matrix.outputs - 1) / panel_outputs;
    const Panel<format> panels[] = {{weights, task.columns, first_panel},
                                    {weights, task.columns, least(first_panel + 1, last_panel)}};
    const size_t tile_bytes = input_tile_bytes(format, task.columns);
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * tiles; ++i) sums[i / 4 / tiles][i / 4 % tiles][i % 4] = 0;
    // One tile has little arithmetic to hide its loads behind, so it needs many of them in flight.
    SLUICE_PRAGMA(unroll(tiles == 1 ? part_groups : 1))
    for (uint32_t i = 0; i < part_groups; ++i) {
      const uint32_t group = part * part_groups + i;
      const std::byte* input =
          task.input + block_x() * tiles * tile_bytes + group * input_group_bytes(format);
      SLUICE_UNROLL
      for (uint32_t p = 0; p < 2; ++p) {
        const TileReader<format> reader = panels[p].reader(group, lane_index());
        if constexpr (has_codes(format)) {
          add_codes<format, tiles>(reader, i % Panel<format>::groups_a_block, input, tile_bytes,
                                   sums[p]);
        } else {
          add_floats<format, tiles>(reader, input, tile_bytes, sums[p]);
        }
      }
    }
  }

  // `sum` is one of a lane's Sums.
  SLUICE_DEVICE void store(uint32_t panel, uint32_t tile, uint32_t index, uint32_t lane,
                           float sum) const {
    const uint32_t output = (first_panel + panel) * panel_outputs + index / 2 * 8 + lane / 4;
    const uint32_t place = (block_x() * tiles + tile) * tile_rows + lane % 4 * 2 + index % 2;
    const uint32_t row = task.rows[place];
    if (row == no_row || output >= matrix.outputs) return;
    const size_t at = size_t{task.closes_gaps ? place : row} * matrix.outputs + output;
    if (matrix.bias) sum += matrix.bias[output];
    matrix.out[at] = matrix.residual ? matrix.residual[at] + sum : sum;
  }
};

// For a prompt. The warps of a block read the same rows, which they find in the first-level cache.
template <Format format>
struct TallProduct {
  static constexpr uint32_t most_threads = Multiply::tall_warps * warp_lanes;

  SLUICE_DEVICE static void run(const Multiply& task) {
    const Product<format, tall_tiles> product{
        task, task.matrices[block_z()], 2 * (block_y() * Multiply::tall_warps + warp_index())};
    if (product.is_idle()) return;
    float totals[8 * tall_tiles] = {};
    for (uint32_t part = 0; part < parts_of(task.columns); ++part) {
      Sums<tall_tiles> sums;
      product.part_of(part, sums);
      SLUICE_UNROLL
      for (uint32_t i = 0; i < 8 * tall_tiles; ++i)
        totals[i] += sums[i / 4 / tall_tiles][i / 4 % tall_tiles][i % 4];
    }
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * tall_tiles; ++i)
      product.store(i / 4 / tall_tiles, i / 4 % tall_tiles, i % 4, lane_index(), totals[i]);
  }
};

// For decoding, where a warp for each pair of panels would be too few to keep memory busy.
template <Format format>
struct ShortProduct {
  static constexpr uint32_t most_threads = most_block_warps * warp_lanes;

  SLUICE_DEVICE static void run(const Multiply& task) {
    constexpr uint32_t results = 8 * warp_lanes;
    SLUICE_SHARED float of_warp[most_block_warps][results];
    SLUICE_SHARED float totals[results];
    const Product<format, 1> product{task, task.matrices[block_z()], 2 * block_y()};
    if (product.is_idle()) return;
    const uint32_t parts = parts_of(task.columns);
    for (uint32_t first = 0; first < parts; first += block_warps()) {
      if (first + warp_index() < parts) {
        Sums<1> sums;
        product.part_of(first + warp_index(), sums);
        SLUICE_UNROLL
        for (uint32_t i = 0; i < 8; ++i)
          of_warp[warp_index()][i * warp_lanes + lane_index()] = sums[i / 4][0][i % 4];
      }
      sync_block();
      for (uint32_t i = thread_index(); i < results; i += block_threads()) {
        float total = first == 0 ? 0 : totals[i];
        for (uint32_t warp = 0; warp < least(block_warps(), parts - first); ++warp)
          total += of_warp[warp][i];
        totals[i] = total;
      }
      sync_block();
    }
    for (uint32_t i = thread_index(); i < results; i += block_threads())
      product.store(i / warp_lanes / 4, 0, i / warp_lanes % 4, i % warp_lanes, totals[i]);
  }
};

template <Format format>
struct TableRows {
  static constexpr uint32_t most_threads = most_block_warps * warp_lanes;

  SLUICE_DEVICE static void run(const LookUp& task) {
    const uint32_t index = task.indices[block_x()];
    const Panel<format> panel(task.table, task.width, index / panel_outputs);
    const uint32_t lane = index % 8 * quad_lanes + thread_index() % quad_lanes;
    for (uint32_t group = thread_index() / quad_lanes; group * group_columns < task.width;
         group += block_threads() / quad_lanes) {
      for (uint32_t i = 0; i < 8; ++i) {
        const uint32_t column = group * group_columns + column_of(format, lane, i);
        if (column >= task.width) continue;
        task.out[size_t{task.rows[block_x()]} * task.width + column] =
            panel.reader(group, lane)
                .value(group % Panel<format>::groups_a_block, i, index % panel_outputs / 8);
      }
    }
  }
};

}  // namespace sluice::cuda
