#pragma once

#include <type_traits>

#include "cuda/kernels/arithmetic.h"

// Writes keys and values, and reads them back as operands of 16 by 16.
namespace sluice::cuda {

// A larger value would become infinite, and poison every later row.
SLUICE_HOST_DEVICE uint32_t narrow_finite(float value) {
  return narrow(fmaxf(-65504, fminf(65504, value)));
}

SLUICE_DEVICE void run(const Store& task) {
  const CacheView& cache = task.cache;
  const CachedRow row = task.rows[block_x()];
  const auto side = static_cast<Side>(block_z());
  const uint32_t i = thread_index();
  if (i >= cache.steps * step_dims) return;
  const float* head = (side == Side::keys ? task.keys : task.values) +
                      (size_t{row.row} * cache.heads + block_y()) * cache.dim;
  const float value = i < cache.dim ? head[i] : 0;
  std::byte* to = cache.page(row.page_of(row.slot)) + cache.side_offset(block_y(), side);
  const uint32_t slot = row.slot % slots_a_page;
  const uint32_t at = cache.element(side, slot, i);
  if (cache.format == Format::f32) {
    reinterpret_cast<float*>(to)[at] = value;
  } else if (cache.format == Format::f16) {
    reinterpret_cast<uint16_t*>(to)[at] = narrow_finite(value);
  } else {
    const float top = across(warp_lanes, fabsf(value), Greatest());
    reinterpret_cast<int8_t*>(to)[at] = static_cast<int8_t>(code_of(value, top));
    if (lane_index() == 0)
      *reinterpret_cast<uint16_t*>(to + cache.scale_offset(slot, i)) = narrow_finite(top / 127);
  }
}

// `bytes` is one side of a head.
SLUICE_HOST_DEVICE float cached_value(const CacheView& cache, const std::byte* bytes, Side side,
                                      uint32_t slot, uint32_t index) {
  const uint32_t at = cache.element(side, slot, index);
  if (cache.format == Format::f32) return load<float>(bytes + 4 * at);
  if (cache.format == Format::f16) return widen(load<uint16_t>(bytes + 2 * at));
  return load<int8_t>(bytes + at) * widen(load<uint16_t>(bytes + cache.scale_offset(slot, index)));
}

// A lane's eight elements, as floats for a cache of floats and otherwise as pairs of halves.
template <Format format>
using Operand = std::conditional_t<format == Format::f32, Pack<float, 8>, Pack<uint32_t, 4>>;

template <Format format>
SLUICE_DEVICE Operand<format> operand_of(const float* values) {
  Operand<format> operand;
  SLUICE_UNROLL
  for (uint32_t i = 0; i < 8; i += 2) {
    if constexpr (format == Format::f32) {
      operand.at[i] = values[i];
      operand.at[i + 1] = values[i + 1];
    } else {
      operand.at[i / 2] = narrow(values[i]) | narrow(values[i + 1]) << 16;
    }
  }
  return operand;
}

// Adds a times b to the eight sums.
template <Format format>
SLUICE_DEVICE void multiply_operands(const Operand<format>& a, const Operand<format>& b,
                                     float* sums) {
  SLUICE_UNROLL
  for (uint32_t i = 0; i < 2; ++i) {
    if constexpr (format == Format::f32) {
      SLUICE_UNROLL
      for (uint32_t k = 0; k < 2; ++k) {
        const float columns[] = {a.at[4 * k], a.at[4 * k + 2], a.at[4 * k + 1], a.at[4 * k + 3]};
        multiply_floats<false>(columns, b.at + 4 * i + 2 * k, sums + 4 * i);
      }
    } else {
      multiply_halves(a.at, b.at + 2 * i, sums + 4 * i);
    }
  }
}

// 16 slots of one head.
struct Strip {
  const std::byte* head;
  uint32_t index;    // in its page
  uint32_t written;  // slots. The rest may hold anything, so their values are read as zero

  template <Format format, Side side>
  SLUICE_DEVICE Operand<format> step(const CacheView& cache, uint32_t number) const {
    const uint32_t lane = lane_index();
    const std::byte* bytes = head + cache.side_offset(0, side);
    const uint32_t first = cache.first_element(index, number, lane);
    const auto slot_of = [&](uint32_t i) {
      return side == Side::keys ? i / 4 * 8 + lane / 4 : i / 2 % 2 * 8 + lane % 4 * 2 + i % 2;
    };
    const auto counts = [&](uint32_t i) { return side == Side::keys || slot_of(i) < written; };
    if constexpr (format == Format::f16) {
      auto halves = load<Operand<format>>(bytes + 2 * first);
      SLUICE_UNROLL
      for (uint32_t i = 0; i < 4; ++i)
        halves.at[i] &= counts(2 * i + 1) ? 0xFFFFFFFF : counts(2 * i) ? 0xFFFF : 0;
      return halves;
    } else {
      Pack<float, 8> values;
      if constexpr (format == Format::f32) {
        values = load<Pack<float, 8>>(bytes + 4 * first);
      } else {
        const auto codes = load<Pack<int8_t, 8>>(bytes + first);
        SLUICE_UNROLL
        for (uint32_t i = 0; i < 8; ++i) {
          const uint32_t at =
              cache.scale_offset(index * strip_slots + slot_of(i), number * step_dims);
          values.at[i] = codes.at[i] * widen(load<uint16_t>(bytes + at));
        }
      }
      SLUICE_UNROLL
      for (uint32_t i = 0; i < 8; ++i) values.at[i] = counts(i) ? values.at[i] : 0;
      return operand_of<format>(values.at);
    }
  }
};

}  // namespace sluice::cuda
