#pragma once

#include <bit>
#include <cstdint>

// Conversions between float and the two 16-bit formats. They round to nearest, ties to even, as
// the processor's own instructions do.
namespace sluice {

inline float from_f16(uint16_t half) {
  const uint32_t sign = (half & 0x8000u) << 16;
  const uint32_t rest = (half & 0x7FFFu) << 13;
  if (rest >= 0x7C00u << 13) return std::bit_cast<float>(sign | rest | 0x7F800000u);
  // The product moves the exponent's bias, and normalises a subnormal on the way.
  return std::bit_cast<float>(sign |
                              std::bit_cast<uint32_t>(std::bit_cast<float>(rest) * 0x1p112f));
}

inline uint16_t to_f16(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000u;
  const uint32_t rest = std::bit_cast<uint32_t>(value) & 0x7FFFFFFFu;
  if (rest > 0x7F800000u) return sign | 0x7E00u;
  if (rest >= std::bit_cast<uint32_t>(65520.0f)) return sign | 0x7C00u;
  if (rest < std::bit_cast<uint32_t>(0x1p-14f)) {
    // The last bit of 0.5f is worth one subnormal step, so the addition does the rounding.
    return sign | (std::bit_cast<uint32_t>(std::bit_cast<float>(rest) + 0.5f) & 0x7FFu);
  }
  return sign | ((rest - (112u << 23) + 0xFFFu + ((rest >> 13) & 1)) >> 13);
}

inline float from_bf16(uint16_t half) { return std::bit_cast<float>(uint32_t{half} << 16); }

inline uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if ((bits & 0x7FFFFFFFu) > 0x7F800000u) return (bits >> 16) | 0x40u;
  return (bits + 0x7FFFu + ((bits >> 16) & 1)) >> 16;
}

}  // namespace sluice
