#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/host_device.h"

// Index entries and queries are 8-bit codes times a step that has 8 significant bits. A score is
// then exact in a double, so every device ranks alike.
namespace sluice {

enum class Rounding : uint8_t { nearest, up };

// What is not finite counts as zero.
SLUICE_HOST_DEVICE float entry_magnitude(float value) {
  return std::isfinite(value) ? std::abs(value) : 0;
}

// For values whose greatest magnitude is `top`. The low half of its bits is zero.
SLUICE_HOST_DEVICE float entry_step(float top) {
  float step = (top > 1e-30f ? top : 1e-30f) / 127;
  uint32_t bits = 0;
  memcpy(&bits, &step, sizeof bits);
  bits = (bits | 0xFFFF) + 1;
  memcpy(&step, &bits, sizeof bits);
  return step;
}

SLUICE_HOST_DEVICE int8_t entry_code(float value, float step, Rounding rounding) {
  const double steps = double{std::isfinite(value) ? value : 0} / step;
  return static_cast<int8_t>(rounding == Rounding::up ? std::ceil(steps) : std::floor(steps + 0.5));
}

}  // namespace sluice
