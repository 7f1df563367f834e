#pragma once

#include "cpu/kernels/rows.h"

// Writes and reads one head of a cache page; HeadLayout describes it. In q8_0, the f16 scales
// follow the codes of each side, as [block of 32 dimensions][slot].
namespace sluice::cpu::SLUICE_ISA {

template <class Body>
void with_cache_format(Format format, Body body) {
  if (format == Format::f32) return body.template operator()<Format::f32>();
  if (format == Format::f16) return body.template operator()<Format::f16>();
  body.template operator()<Format::q8_0>();
}

constexpr size_t key_index(const HeadLayout& layout, size_t slot, size_t dim) {
  return (slot / lanes * layout.padded_dim + dim) * lanes + slot % lanes;
}

constexpr size_t value_index(size_t slot, size_t strip) {
  return (strip * cache_page_slots + slot) * lanes;
}

constexpr size_t scale_offset(const HeadLayout& layout, size_t slot, size_t dim) {
  return cache_page_slots * layout.padded_dim +
         (dim / 32 * cache_page_slots + slot) * sizeof(uint16_t);
}

// Calls put(dim, bytes) for each 16 dimensions of x in the cache's format.
template <Format format, class Put>
void encode_head(const HeadLayout& layout, const float* x, size_t slot, std::byte* side, Put put) {
  const auto at = [&](size_t dim) {
    return dim < layout.dim ? load(x + dim, layout.dim - dim) : splat(0);
  };
  // A value beyond f16 would become infinite and poison every later row.
  const auto finite = [](Floats v) { return max(splat(-65504), min(splat(65504), v)); };
  alignas(vector_bytes) std::byte bytes[vector_bytes];
  for (size_t dim = 0; dim < layout.padded_dim; dim += lanes) {
    if constexpr (format == Format::f32) {
      store(reinterpret_cast<float*>(bytes), at(dim));
    } else if constexpr (format == Format::f16) {
      store_f16(bytes, finite(at(dim)));
    } else {
      const Quantised block = quantise(at(dim), at(dim + lanes));
      store_f16(bytes, finite(splat(block.scale)));
      __builtin_memcpy(side + scale_offset(layout, slot, dim), bytes, sizeof(uint16_t));
      store_i8(bytes, block.codes[0]);
      put(dim, bytes);
      dim += lanes;
      store_i8(bytes, block.codes[1]);
    }
    put(dim, bytes);
  }
}

inline void store_kv(const HeadLayout& layout, const float* key, const float* value, size_t slot,
                     std::byte* head) {
  with_cache_format(layout.format, [&]<Format format> {
    constexpr size_t size = element_bytes<format>;
    encode_head<format>(layout, key, slot, head, [&](size_t dim, const std::byte* bytes) {
      std::byte* to = head + key_index(layout, slot, dim) * size;
      for (size_t i = 0; i < lanes; ++i)
        __builtin_memcpy(to + i * lanes * size, bytes + i * size, size);
    });
    std::byte* values = head + layout.values_offset;
    encode_head<format>(layout, value, slot, values, [&](size_t dim, const std::byte* bytes) {
      __builtin_memcpy(values + value_index(slot, dim / lanes) * size, bytes, lanes * size);
    });
  });
}

// One dimension of the keys in a strip of 16 slots.
template <Format format>
SLUICE_INLINE Floats load_keys(const HeadLayout& layout, const std::byte* keys, size_t strip,
                               size_t dim) {
  const Floats stored =
      load_as<format>(keys + key_index(layout, strip * lanes, dim) * element_bytes<format>);
  if constexpr (format != Format::q8_0) return stored;
  return stored * load_f16(keys + scale_offset(layout, strip * lanes, dim));
}

// A strip of 16 dimensions of one slot's value.
template <Format format>
SLUICE_INLINE Floats load_values(const HeadLayout& layout, const std::byte* values, size_t slot,
                                 size_t strip) {
  const Floats stored = load_as<format>(values + value_index(slot, strip) * element_bytes<format>);
  if constexpr (format != Format::q8_0) return stored;
  return stored * splat_f16(values + scale_offset(layout, slot, strip * lanes));
}

inline void load_kv(const HeadLayout& layout, const std::byte* head, size_t slot, float* key,
                    float* value) {
  with_cache_format(layout.format, [&]<Format format> {
    for (size_t dim = 0; dim < layout.dim; ++dim) {
      float of_slots[lanes];
      store(of_slots, load_keys<format>(layout, head, slot / lanes, dim));
      key[dim] = of_slots[slot % lanes];
    }
    for (size_t dim = 0; dim < layout.dim; dim += lanes) {
      store(value + dim,
            load_values<format>(layout, head + layout.values_offset, slot, dim / lanes),
            layout.dim - dim);
    }
  });
}

}  // namespace sluice::cpu::SLUICE_ISA
