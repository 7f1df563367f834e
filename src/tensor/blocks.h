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

// Sixteen groups of 16: value = scale * group scale * code - depth * group depth, with those two in
// the low and the high nibble of a byte. Each half of the block is four runs of 32 values, and run
// r has its bits at 2r.
struct BlockQ2K {
  uint8_t groups[16];
  uint8_t low_bits[64];
  uint16_t scale;
  uint16_t depth;
};

// Sixteen groups of 16: value = scale * (group scale - 32) * (code - 4). Bit r of third_bits[i]
// belongs to value i of run r. `groups` has the scales' nibbles, and then their top two bits.
struct BlockQ3K {
  uint8_t third_bits[32];
  uint8_t low_bits[64];
  uint8_t groups[12];
  uint16_t scale;
};

// iq4_nl is a BlockQ4 with value = scale * iq4_levels[code].
constexpr int8_t iq4_levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                   1,    13,   25,  38,  53,  69,  89,  113};

// Eight groups of 32, each laid out as a BlockQ4: value = scale * (group scale - 32) *
// iq4_levels[code].
struct BlockIq4Xs {
  uint16_t scale;
  uint16_t group_tops;
  uint8_t group_nibbles[4];
  uint8_t nibbles[128];
};

// value = 2^(exponent - 128) * fp4_levels[code], which are twice the numbers of four bits.
struct BlockMxfp4 {
  uint8_t exponent;
  uint8_t nibbles[16];
};
constexpr int8_t fp4_levels[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

}  // namespace sluice
