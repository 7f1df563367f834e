#include <cmath>
#include <cstring>

#include "tensor/blocks.h"
#include "tensor/codec.h"
#include "tensor/half.h"

namespace sluice {
namespace {

template <class Block>
int small_block_code(const Block& block, size_t i) {
  int code = (block.nibbles[i % 16] >> (i / 16 * 4)) & 15;
  if constexpr (requires { block.fifth_bits; })
    code |= ((block.fifth_bits[i / 8] >> i % 8) & 1) << 4;
  return code;
}

template <class Block, int zero>
void decode_centred(const Block& block, float* values) {
  const float scale = from_f16(block.scale);
  for (size_t i = 0; i < 32; ++i) values[i] = scale * (small_block_code(block, i) - zero);
}

template <class Block>
void decode_with_minimum(const Block& block, float* values) {
  const float scale = from_f16(block.scale);
  const float minimum = from_f16(block.minimum);
  for (size_t i = 0; i < 32; ++i) values[i] = scale * small_block_code(block, i) + minimum;
}

void decode_q8_0(const BlockQ8& block, float* values) {
  const float scale = from_f16(block.scale);
  for (size_t i = 0; i < 32; ++i) values[i] = scale * block.codes[i];
}

// `which` is 0 for the group's scale and 1 for its depth.
int group_factor(const uint8_t* groups, size_t group, size_t which) {
  const int first = groups[4 * which + group % 4];
  if (group < 4) return first & 63;
  return ((groups[4 + group] >> (4 * which)) & 15) | (first >> 6 << 4);
}

template <class Block>
void decode_grouped(const Block& block, float* values) {
  for (size_t group = 0; group < 8; ++group) {
    const float scale = from_f16(block.scale) * group_factor(block.groups, group, 0);
    const float depth = from_f16(block.depth) * group_factor(block.groups, group, 1);
    for (size_t i = 0; i < 32; ++i) {
      int code = (block.nibbles[group / 2 * 32 + i] >> (group % 2 * 4)) & 15;
      if constexpr (requires { block.fifth_bits; })
        code |= ((block.fifth_bits[i] >> group) & 1) << 4;
      values[group * 32 + i] = scale * code - depth;
    }
  }
}

void decode_q6_k(const BlockQ6K& block, float* values) {
  const float scale = from_f16(block.scale);
  for (size_t i = 0; i < 256; ++i) {
    const size_t half = i / 128;
    const size_t run = i / 32 % 4;
    const int low = (block.nibbles[half * 64 + i % 64] >> (run / 2 * 4)) & 15;
    const int top = (block.top_bits[half * 32 + i % 32] >> (2 * run)) & 3;
    const int8_t group_scale = block.groups[i / 16];
    values[i] = scale * group_scale * ((low | top << 4) - 32);
  }
}

template <class Block>
int low_two_bits(const Block& block, size_t i) {
  return (block.low_bits[i / 128 * 32 + i % 32] >> (i / 32 % 4 * 2)) & 3;
}

void decode_q2_k(const BlockQ2K& block, float* values) {
  for (size_t group = 0; group < 16; ++group) {
    const float scale = from_f16(block.scale) * (block.groups[group] & 15);
    const float depth = from_f16(block.depth) * (block.groups[group] >> 4);
    for (size_t i = 16 * group; i < 16 * (group + 1); ++i)
      values[i] = scale * low_two_bits(block, i) - depth;
  }
}

void decode_q3_k(const BlockQ3K& block, float* values) {
  for (size_t group = 0; group < 16; ++group) {
    const int low = (block.groups[group % 8] >> (group / 8 * 4)) & 15;
    const int top = (block.groups[8 + group % 4] >> (group / 4 * 2)) & 3;
    const float scale = from_f16(block.scale) * ((low | top << 4) - 32);
    for (size_t i = 16 * group; i < 16 * (group + 1); ++i) {
      const int third = (block.third_bits[i % 32] >> (i / 32)) & 1;
      values[i] = scale * ((low_two_bits(block, i) | third << 2) - 4);
    }
  }
}

void decode_levels(const int8_t* levels, const uint8_t* nibbles, float scale, float* values) {
  for (size_t i = 0; i < 32; ++i)
    values[i] = scale * levels[(nibbles[i % 16] >> (i / 16 * 4)) & 15];
}

void decode_iq4_nl(const BlockQ4& block, float* values) {
  decode_levels(iq4_levels, block.nibbles, from_f16(block.scale), values);
}

void decode_iq4_xs(const BlockIq4Xs& block, float* values) {
  for (size_t group = 0; group < 8; ++group) {
    const int low = (block.group_nibbles[group / 2] >> (group % 2 * 4)) & 15;
    const int top = (block.group_tops >> (2 * group)) & 3;
    decode_levels(iq4_levels, block.nibbles + 16 * group,
                  from_f16(block.scale) * ((low | top << 4) - 32), values + 32 * group);
  }
}

void decode_mxfp4(const BlockMxfp4& block, float* values) {
  decode_levels(fp4_levels, block.nibbles, std::ldexp(1.0f, block.exponent - 128), values);
}

template <class Block, size_t block_values, void (*decode_block)(const Block&, float*)>
void decode_all(const std::byte* bytes, std::span<float> values) {
  for (size_t i = 0; i < values.size() / block_values; ++i) {
    Block block;
    std::memcpy(&block, bytes + i * sizeof block, sizeof block);
    decode_block(block, values.data() + i * block_values);
  }
}

void decode_f32(const float& stored, float* value) { *value = stored; }
void decode_f16(const uint16_t& stored, float* value) { *value = from_f16(stored); }
void decode_bf16(const uint16_t& stored, float* value) { *value = from_bf16(stored); }

}  // namespace

void decode(Format format, const std::byte* bytes, std::span<float> values) {
  switch (format) {
    case Format::f32:
      return decode_all<float, 1, decode_f32>(bytes, values);
    case Format::f16:
      return decode_all<uint16_t, 1, decode_f16>(bytes, values);
    case Format::bf16:
      return decode_all<uint16_t, 1, decode_bf16>(bytes, values);
    case Format::q8_0:
      return decode_all<BlockQ8, 32, decode_q8_0>(bytes, values);
    case Format::q4_0:
      return decode_all<BlockQ4, 32, decode_centred<BlockQ4, 8>>(bytes, values);
    case Format::q4_1:
      return decode_all<BlockQ4Min, 32, decode_with_minimum>(bytes, values);
    case Format::q5_0:
      return decode_all<BlockQ5, 32, decode_centred<BlockQ5, 16>>(bytes, values);
    case Format::q5_1:
      return decode_all<BlockQ5Min, 32, decode_with_minimum>(bytes, values);
    case Format::q4_k:
      return decode_all<BlockQ4K, 256, decode_grouped>(bytes, values);
    case Format::q5_k:
      return decode_all<BlockQ5K, 256, decode_grouped>(bytes, values);
    case Format::q6_k:
      return decode_all<BlockQ6K, 256, decode_q6_k>(bytes, values);
    case Format::q2_k:
      return decode_all<BlockQ2K, 256, decode_q2_k>(bytes, values);
    case Format::q3_k:
      return decode_all<BlockQ3K, 256, decode_q3_k>(bytes, values);
    case Format::iq4_nl:
      return decode_all<BlockQ4, 32, decode_iq4_nl>(bytes, values);
    case Format::iq4_xs:
      return decode_all<BlockIq4Xs, 256, decode_iq4_xs>(bytes, values);
    case Format::mxfp4:
      return decode_all<BlockMxfp4, 32, decode_mxfp4>(bytes, values);
  }
}

}  // namespace sluice
