#pragma once

#include <cstdint>

namespace sluice {

// The index-th number of the seed's sequence (SplitMix64). It has no state, so a number does not
// depend on which others were drawn.
constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  const auto mix = [](uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  };
  return mix(mix(seed) + (index + 1) * 0x9E3779B97F4A7C15);
}

// In [0, 1).
constexpr double random_unit(uint64_t seed, uint64_t index) {
  return static_cast<double>(random_bits(seed, index) >> 11) * 0x1p-53;
}

// In [-1, 1].
constexpr float random_signed(uint64_t seed, uint64_t index) {
  return static_cast<float>(2 * random_unit(seed, index) - 1);
}

}  // namespace sluice
