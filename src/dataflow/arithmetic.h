#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"

// What the modules of rtl/kernels compute, bit for bit. Every sum is of integers, so no result
// depends on how a design is tiled.
namespace sluice::dataflow {

// Fixed point, which wraps.
using Fixed = int64_t;
constexpr int fixed_bits = 40;
constexpr int fraction_bits = 18;

constexpr Fixed wrapped(uint64_t bits) {
  return static_cast<int64_t>(bits << (64 - fixed_bits)) >> (64 - fixed_bits);
}
Fixed to_fixed(float x);
float to_float(Fixed x);

constexpr Fixed added(Fixed a, Fixed b) { return wrapped(a + b); }
constexpr Fixed multiplied(Fixed a, Fixed b) {
  return wrapped((static_cast<uint64_t>(a) * static_cast<uint64_t>(b)) >> fraction_bits);
}

// For queries, keys and values: a signed 14-bit mantissa, and above it a power of 16.
using Short = uint16_t;
Short shortened(Fixed x);

// A function of 16 bits, as straight pieces: a signed 15-bit rise above a 17-bit start.
struct Curve {
  std::array<uint32_t, 128> pieces;

  int64_t operator()(uint32_t x) const;
};

bool has_curve(Activation activation);
const Curve& gate_curve(Activation activation);
const Curve& power_curve();
const Curve& reciprocal_curve();

Fixed activated(const Curve& gate, Fixed x);

struct Centring {
  explicit Centring(size_t run);
  void operator()(std::span<Fixed> run) const;

  int shift;
  int64_t share;
};

struct Normalising {
  Normalising(size_t run, float epsilon);
  void operator()(std::span<Fixed> run) const;

  uint64_t padding;  // added to the sum of squares
  int shift;
  Curve root;
};

// Activations and weights both come in blocks that share a scale.
constexpr size_t block_values = 32;

struct CodeBlock {
  std::array<int16_t, block_values> codes;
  int exponent;
};
CodeBlock quantised(std::span<const Fixed, block_values> values);

struct WeightBlock {
  uint16_t scale;  // f16
  std::array<int8_t, block_values> codes;
};
// From rows of q4_0 or q8_0.
std::vector<WeightBlock> weight_blocks(Format format, std::span<const std::byte> rows);

Fixed dot(std::span<const WeightBlock> weights, std::span<const CodeBlock> row);

// A sine above a cosine, each with 14 of its 16 bits after the point.
using Turn = uint32_t;
std::vector<Turn> turns_at(const Rotary& rotary, size_t position);
void rotate(std::span<Fixed> head, std::span<const Turn> turns);

// Turns a dot product into a power of two.
int64_t score_factor(float scale);

// One head's attention. `keys` and `values` point to each slot's numbers for that head.
void attend(std::span<const Short> query, std::span<const Short* const> keys,
            std::span<const Short* const> values, float scale, std::span<Fixed> out);

}  // namespace sluice::dataflow
