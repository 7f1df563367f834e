#pragma once

#include <cstdint>

namespace sluice {

enum class Activation : uint8_t { silu, gelu_tanh, sigmoid };

}  // namespace sluice
