#pragma once

#include <cstddef>
#include <span>

#include "tensor/format.h"

namespace sluice {

// In both, `values` is a whole number of blocks, and `bytes` need not be aligned.
void decode(Format format, const std::byte* bytes, std::span<float> values);

// Writes the formats that --quant can ask for, and mxfp4.
void encode(Format format, std::span<const float> values, std::byte* bytes);

}  // namespace sluice
