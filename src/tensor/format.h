#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace sluice {

// How a row of numbers is stored. The block formats have GGUF's layouts.
enum class Format : uint8_t {
  f32,
  f16,
  bf16,
  q8_0,
  q4_0,
  q4_1,
  q5_0,
  q5_1,
  q4_k,
  q5_k,
  q6_k,
  q2_k,
  q3_k,
  iq4_nl,
  iq4_xs,
  mxfp4
};

constexpr Format all_formats[] = {Format::f32,  Format::f16,    Format::bf16,   Format::q8_0,
                                  Format::q4_0, Format::q4_1,   Format::q5_0,   Format::q5_1,
                                  Format::q4_k, Format::q5_k,   Format::q6_k,   Format::q2_k,
                                  Format::q3_k, Format::iq4_nl, Format::iq4_xs, Format::mxfp4};
constexpr Format cache_formats[] = {Format::f32, Format::f16, Format::q8_0};

struct FormatTraits {
  std::string_view name;
  size_t block_values;
  size_t block_bytes;
};

const FormatTraits& traits(Format format);

inline bool is_quantised(Format format) { return traits(format).block_values > 1; }

// `values` must be a whole number of blocks.
inline size_t row_bytes(Format format, size_t values) {
  return values / traits(format).block_values * traits(format).block_bytes;
}

}  // namespace sluice
