#pragma once

#include "cpu/kernels/common.h"

// Linear attention in its recurrent form, so that a prompt's rows get the bits that decoding would
// give them. Lanes are the state's columns, which never mix.
namespace sluice::cpu::SLUICE_ISA {

inline void convolve(const float* const* rows, const float* weights, size_t taps, size_t count,
                     float* out) {
  for (size_t i = 0; i < count; i += lanes) {
    Floats sums = splat(0);
    for (size_t t = 0; t < taps; ++t, weights += lanes)
      sums = fma(load(rows[t] + i, count - i), load(weights), sums);
    store(out + i, activated(Activation::silu, sums), count - i);
  }
}

// One pass over the state serves a row's update, its output, and what the next row's key recalls.
// The strips stay in the first-level cache from row to row.
template <size_t width>
void delta_strips(float* state, size_t key_dim, size_t first, size_t columns, const DeltaRow* rows,
                  size_t count) {
  const auto at = [&](size_t k, size_t c) { return state + (c * key_dim + k) * lanes; };
  Floats recalled[1][width];
  for_tile<1, width>([&](size_t, size_t c) { recalled[0][c] = splat(0); });
  accumulate(recalled, &rows[0].key, 0, key_dim,
             [&](size_t k, size_t c) { return load(at(k, c)); });
  for (size_t r = 0; r < count; ++r) {
    const DeltaRow row = rows[r];
    const float* next_key = rows[least(r + 1, count - 1)].key;
    const Floats decay = splat(row.decay);
    Floats change[width];
    Floats out[width];
    for_tile<1, width>([&](size_t, size_t c) {
      const size_t column = first + c * lanes;
      const Floats value = load(row.value + column, columns - column);
      change[c] = (value - decay * recalled[0][c]) * splat(row.strength);
      out[c] = splat(0);
      recalled[0][c] = splat(0);
    });
    for (size_t k = 0; k < key_dim; ++k) {
      const Floats key = splat(row.key[k]);
      const Floats query = splat(row.query[k]);
      const Floats next = splat(next_key[k]);
      for_tile<1, width>([&](size_t, size_t c) {
        const Floats updated = fma(key, change[c], load(at(k, c)) * decay);
        store(at(k, c), updated);
        out[c] = fma(query, updated, out[c]);
        recalled[0][c] = fma(next, updated, recalled[0][c]);
      });
    }
    for_tile<1, width>([&](size_t, size_t c) {
      const size_t column = first + c * lanes;
      store(row.out + column, out[c], columns - column);
    });
  }
}

inline void delta_rule(float* state, size_t key_dim, size_t columns, const DeltaRow* rows,
                       size_t count) {
  // Two strips where a vector is one register, to have four sums in flight either way.
  constexpr size_t most_strips = float_tile_rows > 8 ? 2 : 1;
  for (size_t first = 0; first < columns; first += most_strips * lanes) {
    const size_t strips = least(most_strips, (columns - first + lanes - 1) / lanes);
    with_count<most_strips>(strips, [&]<size_t width> {
      delta_strips<width>(state + first * key_dim, key_dim, first, columns, rows, count);
    });
  }
}

}  // namespace sluice::cpu::SLUICE_ISA
