#pragma once

#include <cstddef>

#include "tensor/format.h"

// A matrix is kept in panels of 16 outputs, in the order that the kernels read it. Inside a panel,
// each block holds the 16 outputs' short fields, field by field, and then their 32-bit words, word
// by word. A lane of a vector is then one output, and a panel is no larger than its rows were.
namespace sluice::cpu {

void pack_row(Format format, const std::byte* row, size_t columns, size_t lane, std::byte* panel);
void unpack_row(Format format, const std::byte* panel, size_t columns, size_t lane, std::byte* row);

}  // namespace sluice::cpu
