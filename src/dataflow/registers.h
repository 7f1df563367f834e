#pragma once

#include <cstdint>

// The addresses of rtl/control.sv.
namespace sluice::dataflow::registers {

constexpr uint32_t id = 0x00;
constexpr uint32_t status = 0x04;
constexpr uint32_t layers = 0x08;
constexpr uint32_t rows = 0x0c;
constexpr uint32_t logit_rows = 0x10;
constexpr uint32_t first_slot = 0x14;
constexpr uint32_t cycles = 0x18;

constexpr uint32_t base(uint32_t channel) { return 0x100 + 8 * channel; }
constexpr uint32_t page(uint32_t layer, uint32_t entry) {
  return 0x100000 + 4096 * layer + 4 * entry;
}

// Bits of `status`.
constexpr uint32_t busy = 1;
constexpr uint32_t fault = 2;

}  // namespace sluice::dataflow::registers
