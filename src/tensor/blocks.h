#pragma once

#include <cstdint>

// The block formats as GGUF stores them. Scales and minima of 16 bits are f16.
namespace sluice {

// q8_0: value = scale * code
struct BlockQ8 {
  uint16_t scale;
  int8_t codes[32];
};

// q4_0: value = scale * (code - 8). Byte i holds value i in its low nibble and i + 16 in its high
// one.
struct BlockQ4 {
  uint16_t scale;
  uint8_t nibbles[16];
};

// q4_1: value = scale * code + minimum
struct BlockQ4Min {
  uint16_t scale;
  uint16_t minimum;
  uint8_t nibbles[16];
};

// q5_0: value = scale * (code - 16). Bit i of `fifth_bits` belongs to value i.
struct BlockQ5 {
  uint16_t scale;
  uint8_t fifth_bits[4];
  uint8_t nibbles[16];
};

// q5_1: value = scale * code + minimum
struct BlockQ5Min {
  uint16_t scale;
  uint16_t minimum;
  uint8_t fifth_bits[4];
  uint8_t nibbles[16];
};

// Eight groups of 32: value = scale * group scale * code - depth * group depth. `groups` packs
// those sixteen factors in six bits each. Two groups share 32 bytes of nibbles.
struct BlockQ4K {
  uint16_t scale;
  uint16_t depth;
  uint8_t groups[12];
  uint8_t nibbles[128];
};

// Bit g of fifth_bits[i] belongs to value i of group g.
struct BlockQ5K {
  uint16_t scale;
  uint16_t depth;
  uint8_t groups[12];
  uint8_t fifth_bits[32];
  uint8_t nibbles[128];
};

// Sixteen groups of 16: value = scale * group scale * (code - 32). Each half of the block is four
// runs of 32 values: run r has its nibbles in the (r % 2)th 32 bytes, the high ones from r = 2, and
// its top bits at 2r.
struct BlockQ6K {
  uint8_t nibbles[128];
  uint8_t top_bits[64];
  int8_t groups[16];
  uint16_t scale;
};

}  // namespace sluice
