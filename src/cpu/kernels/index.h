#pragma once

#include "cpu/kernels/cache_page.h"

// What lets a row attend to part of the cache: summaries of keys, their scores, and gathering.
namespace sluice::cpu::SLUICE_ISA {

inline void bound_keys(const HeadLayout& layout, const std::byte* head, size_t strip,
                       float* bounds) {
  with_cache_format(layout.format, [&]<Format format> {
    for (size_t dim = 0; dim < layout.dim; ++dim) {
      const Floats keys = load_keys<format>(layout, head, strip, dim);
      bounds[dim] = largest(splat(0) - keys);
      bounds[layout.dim + dim] = largest(keys);
    }
  });
}

inline void key_products(const HeadLayout& layout, const std::byte* head, const float* query,
                         float* products) {
  with_cache_format(layout.format, [&]<Format format> {
    for (size_t strip = 0; strip < cache_page_slots / lanes; ++strip) {
      Floats sums = splat(0);
      for (size_t dim = 0; dim < layout.dim; ++dim)
        sums = fma(splat(query[dim]), load_keys<format>(layout, head, strip, dim), sums);
      store(products + strip * lanes, sums);
    }
  });
}

inline void copy_slot(const HeadLayout& layout, const std::byte* from, size_t from_slot,
                      std::byte* to, size_t to_slot) {
  with_cache_format(layout.format, [&]<Format format> {
    constexpr size_t size = element_bytes<format>;
    const size_t values = layout.values_offset;
    for (size_t dim = 0; dim < layout.dim; ++dim) {
      __builtin_memcpy(to + key_index(layout, to_slot, dim) * size,
                       from + key_index(layout, from_slot, dim) * size, size);
    }
    for (size_t strip = 0; strip < layout.padded_dim / lanes; ++strip) {
      __builtin_memcpy(to + values + value_index(to_slot, strip) * size,
                       from + values + value_index(from_slot, strip) * size, lanes * size);
    }
    for (size_t dim = 0; format == Format::q8_0 && dim < layout.padded_dim; dim += 32) {
      for (size_t side = 0; side <= values; side += values) {
        __builtin_memcpy(to + side + scale_offset(layout, to_slot, dim),
                         from + side + scale_offset(layout, from_slot, dim), sizeof(uint16_t));
      }
    }
  });
}

// Two products of 7-bit and 8-bit codes fit in int16, and a sum of 1,024 is exact in a float.
template <size_t height, class Product>
SLUICE_INLINE void score_entry(const std::byte* entry, const std::byte* queries, size_t width,
                               const std::byte* next, Product* products) {
  Ints sums[height];
  for_tile<height, 1>([&](size_t q, size_t) { sums[q] = splat_word(0); });
  for (size_t i = 0; i < width; i += vector_bytes) {
    prefetch<vector_bytes>(next, i);
    const Ints codes = load_words(entry + i);
    for_tile<height, 1>([&](size_t q, size_t) {
      sums[q] =
          sums[q] + dot_total(dot_bytes(splat_word(0), load_words(queries + q * width + i), codes));
    });
  }
  for_tile<height, 1>([&](size_t q, size_t) { products[q] = sum(to_floats(sums[q])); });
}

inline void score_codes(Codes entries, Codes queries, size_t width, const std::byte* next,
                        double* products) {
  constexpr size_t tile = 4;
  for (size_t q = 0; q < queries.count; q += tile) {
    with_count<tile>(least(tile, queries.count - q), [&]<size_t height> {
      for (size_t e = 0; e < entries.count; ++e) {
        score_entry<height>(entries.bytes + e * width, queries.bytes + q * width, width,
                            next + e * width, products + e * queries.count + q);
      }
    });
  }
}

inline void score_bounds(Codes entries, const float* steps, Codes queries, size_t width,
                         const std::byte* next, double* scores) {
  for (size_t e = 0; e < entries.count; ++e) {
    const std::byte* entry = entries.bytes + e * width;
    // Integers, whose maximum takes no branch. One would be mispredicted half of the time.
    int32_t best = INT32_MIN;
    int32_t products[2];
    for (size_t q = 0; q < queries.count; q += 2) {
      if (q + 1 < queries.count) {
        score_entry<2>(entry, queries.bytes + q * width, width, next + e * width, products);
        best = best > products[1] ? best : products[1];
      } else {
        score_entry<1>(entry, queries.bytes + q * width, width, next + e * width, products);
      }
      best = best > products[0] ? best : products[0];
    }
    scores[e] = static_cast<double>(best) * steps[e];
  }
}

}  // namespace sluice::cpu::SLUICE_ISA
