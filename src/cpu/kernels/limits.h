#pragma once

#include "cpu/kernels/matmul.h"

namespace sluice::cpu::SLUICE_ISA {

// Makes the compiler forget what it knows of the memory behind `data`.
SLUICE_INLINE void hide(const void* data) { asm volatile("" : : "r"(data) : "memory"); }

inline double float_loop(size_t repeats) {
  constexpr size_t columns = 192;
  alignas(vector_bytes) float panel[columns * lanes] = {};
  float input[float_tile_rows * columns] = {};
  alignas(vector_bytes) float sums[float_tile_rows * lanes] = {};
  for (size_t i = 0; i < repeats; ++i) {
    hide(panel);
    hide(input);
    hide(sums);
    add_float_slab<Format::f32, float_tile_rows>(reinterpret_cast<const std::byte*>(panel), input,
                                                 columns, 0, columns, sums);
  }
  return 2.0 * float_tile_rows * columns * lanes * static_cast<double>(repeats);
}

template <Format format>
double integer_loop_of(size_t repeats) {
  constexpr size_t blocks = 16;
  UnpackedBlock<format> slab[blocks] = {};
  InputBlock<format> input[integer_tile_rows * blocks] = {};
  alignas(vector_bytes) float sums[integer_tile_rows * lanes] = {};
  for (size_t i = 0; i < repeats; ++i) {
    hide(slab);
    hide(input);
    hide(sums);
    add_unpacked<format, integer_tile_rows>(slab, blocks, input, nullptr, sums);
  }
  return 2.0 * integer_tile_rows * blocks * block_values * lanes * static_cast<double>(repeats);
}

inline double integer_loop(Format weights, size_t repeats) {
  return weights == Format::q8_0 ? integer_loop_of<Format::q8_0>(repeats)
                                 : integer_loop_of<Format::q4_0>(repeats);
}

inline int32_t read_loop(const std::byte* bytes, size_t size) {
  constexpr size_t read_streams = 4;
  const size_t length = size / read_streams / vector_bytes * vector_bytes;
  Ints seen = splat_word(0);
  for (size_t i = 0; i < length; i += vector_bytes) {
    SLUICE_UNROLL
    for (size_t stream = 0; stream < read_streams; ++stream)
      seen = seen | load_words(bytes + stream * length + i);
  }
  return __builtin_bit_cast(int32_t, sum(as_floats(seen)));
}

}  // namespace sluice::cpu::SLUICE_ISA
