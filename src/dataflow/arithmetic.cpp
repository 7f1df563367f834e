#include "dataflow/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "base/math.h"
#include "tensor/blocks.h"

namespace sluice::dataflow {
namespace {

constexpr double curve_one = 0x1p16;

template <class Function>
Curve curve_over(double end, Function function) {
  Curve curve{};
  const auto at = [&](size_t i) {
    return static_cast<uint32_t>(std::lround(curve_one * function(end * i / curve.pieces.size())));
  };
  for (size_t i = 0; i < curve.pieces.size(); ++i)
    curve.pieces[i] = (at(i + 1) - at(i)) << 17 | at(i);
  return curve;
}

double sigmoid(double x) { return 1 / (1 + exponential(-x)); }

uint64_t magnitude(Fixed x) { return x < 0 ? ~x : x; }

// Halves are rounded up.
int64_t rounded_shift(Fixed x, int places) { return (((2 * x) >> places) + 1) >> 1; }

int64_t mantissa_of(Short x) { return static_cast<int16_t>(x << 2) >> 2; }
int places_of(Short x) { return 4 * (x >> 14); }
int64_t widened(Short x) { return mantissa_of(x) << places_of(x); }

struct Inverse {
  int64_t factor;
  int pairs;
};

// As rtl/parts/inverse.sv, for a number of `width` bits that is not zero.
Inverse inverse(__uint128_t x, int width, const Curve& curve) {
  int pairs = 0;
  for (; x >> (width - 2) == 0; x <<= 2) ++pairs;
  return {curve(static_cast<uint32_t>(x >> (width - 16))), pairs};
}

int floor_log2(size_t count) { return static_cast<int>(std::bit_width(count)) - 1; }

}  // namespace

Fixed to_fixed(float x) {
  constexpr double most = (int64_t{1} << (fixed_bits - 1)) - 1;
  return std::isnan(x) ? 0 : std::llround(std::clamp(x * double{1 << fraction_bits}, -most, most));
}

float to_float(Fixed x) { return static_cast<float>(x) / (1 << fraction_bits); }

Short shortened(Fixed x) {
  const int spare = static_cast<int>(std::bit_width(magnitude(x) >> 17));
  const int exponent = std::min(3, (spare + 3) / 4);
  const int64_t mantissa = std::clamp<int64_t>(rounded_shift(x, 4 + 4 * exponent), -8192, 8191);
  return static_cast<Short>(exponent << 14 | (mantissa & 0x3fff));
}

int64_t Curve::operator()(uint32_t x) const {
  const uint32_t piece = pieces[x >> 9];
  const int64_t rise = static_cast<int32_t>(piece) >> 17;
  return (piece & 0x1ffff) + ((rise * (x & 511)) >> 9);
}

bool has_curve(Activation activation) {
  return activation == Activation::silu || activation == Activation::gelu_tanh;
}

const Curve& gate_curve(Activation activation) {
  static const Curve silu = curve_over(16, sigmoid);
  static const Curve gelu = curve_over(16, [](double x) {
    return sigmoid(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
  });
  return activation == Activation::silu ? silu : gelu;
}

const Curve& power_curve() {
  static const Curve curve =
      curve_over(1, [](double x) { return exponential(-x * std::numbers::ln2); });
  return curve;
}

const Curve& reciprocal_curve() {
  static const Curve curve = curve_over(4, [](double x) { return 1 / std::max(x, 1.0); });
  return curve;
}

Fixed activated(const Curve& gate, Fixed x) {
  const int64_t positive = gate(std::min<uint64_t>(magnitude(x) >> (fraction_bits - 12), 0xffff));
  return (x * (x < 0 ? 0x10000 - positive : positive)) >> 16;
}

Centring::Centring(size_t run)
    : shift(16 + floor_log2(run)), share(std::llround(std::ldexp(1, shift) / run)) {}

void Centring::operator()(std::span<Fixed> run) const {
  __int128_t total = 0;
  for (const Fixed x : run) total += x;
  const auto mean = static_cast<Fixed>((total * share) >> shift);
  for (Fixed& x : run) x = added(x, -mean);
}

// The least padding keeps the last shift from being negative.
Normalising::Normalising(size_t run, float epsilon)
    : padding(run *
              std::llround(std::clamp(std::ldexp(epsilon, 2 * fraction_bits), 0x1p6f, 0x1p40f))),
      shift(45 - floor_log2(run) / 2),
      root(curve_over(4, [&](double x) {
        return std::ldexp(std::sqrt(run / std::max(x, 1.0)), -floor_log2(run) / 2);
      })) {}

void Normalising::operator()(std::span<Fixed> run) const {
  __uint128_t total = padding;
  for (const Fixed x : run) total += __int128_t{x} * x;
  const auto [factor, pairs] = inverse(total, 96, root);
  for (Fixed& x : run) x = wrapped((x * factor) >> (shift - pairs));
}

CodeBlock quantised(std::span<const Fixed, block_values> values) {
  uint64_t used = 0;
  for (const Fixed x : values) used |= magnitude(x);
  CodeBlock block{.exponent = static_cast<int>(std::bit_width(used >> 7))};
  for (size_t i = 0; i < block_values; ++i) {
    block.codes[i] = static_cast<int16_t>(
        std::clamp<int64_t>(rounded_shift(values[i], block.exponent), -127, 127));
  }
  return block;
}

std::vector<WeightBlock> weight_blocks(Format format, std::span<const std::byte> rows) {
  static_assert(sizeof(WeightBlock) == sizeof(BlockQ8));
  std::vector<WeightBlock> blocks(rows.size() / traits(format).block_bytes);
  if (format == Format::q8_0) {
    std::memcpy(blocks.data(), rows.data(), rows.size());
    return blocks;
  }
  for (size_t b = 0; b < blocks.size(); ++b) {
    BlockQ4 stored{};
    std::memcpy(&stored, &rows[b * sizeof stored], sizeof stored);
    blocks[b].scale = stored.scale;
    for (size_t i = 0; i < block_values / 2; ++i) {
      blocks[b].codes[i] = static_cast<int8_t>((stored.nibbles[i] & 15) - 8);
      blocks[b].codes[i + block_values / 2] = static_cast<int8_t>((stored.nibbles[i] >> 4) - 8);
    }
  }
  return blocks;
}

Fixed dot(std::span<const WeightBlock> weights, std::span<const CodeBlock> row) {
  constexpr int guard_bits = 4;
  uint64_t total = 0;
  for (size_t b = 0; b < row.size(); ++b) {
    const auto& [scale, codes] = weights[b];
    int32_t sum = 0;
    // Unrolled, the loop would not become a vector's multiply-add.
#pragma GCC unroll 1
    for (size_t i = 0; i < block_values; ++i) sum += codes[i] * row[b].codes[i];
    const int exponent = (scale >> 10) & 31;
    const int is_normal = exponent != 0;
    const int64_t mantissa = (1 - 2 * (scale >> 15)) * (is_normal << 10 | (scale & 1023));
    total += (static_cast<uint64_t>(sum * mantissa) << (row[b].exponent + exponent - is_normal)) >>
             (64 - fixed_bits - guard_bits);
  }
  return wrapped(total >> guard_bits);
}

std::vector<Turn> turns_at(const Rotary& rotary, size_t position) {
  const auto code = [&](double x) {
    return static_cast<uint16_t>(std::lround(x * rotary.scale * 0x1p14));
  };
  std::vector<Turn> turns;
  for (const float frequency : rotary.frequencies) {
    const auto [sine, cosine] = sine_cosine(static_cast<float>(position) * frequency);
    turns.push_back(Turn{code(sine)} << 16 | code(cosine));
  }
  return turns;
}

void rotate(std::span<Fixed> head, std::span<const Turn> turns) {
  for (size_t i = 0; i < turns.size(); ++i) {
    const auto cosine = static_cast<int16_t>(turns[i]);
    const auto sine = static_cast<int16_t>(turns[i] >> 16);
    const Fixed a = head[i];
    const Fixed b = head[i + turns.size()];
    head[i] = wrapped((a * cosine - b * sine) >> 14);
    head[i + turns.size()] = wrapped((b * cosine + a * sine) >> 14);
  }
}

int64_t score_factor(float scale) { return std::llround(scale * std::numbers::log2e * 0x1p16); }

void attend(std::span<const Short> query, std::span<const Short* const> keys,
            std::span<const Short* const> values, float scale, std::span<Fixed> out) {
  const auto factor = static_cast<uint64_t>(score_factor(scale));
  std::vector<int64_t> scores;
  scores.reserve(keys.size());
  for (const Short* key : keys) {
    int64_t total = 0;
    for (size_t i = 0; i < query.size(); ++i)
      total += (widened(key[i]) * mantissa_of(query[i])) >> (12 - places_of(query[i]));
    scores.push_back(wrapped((total * factor) >> 20));
  }

  const int64_t top = std::ranges::max(scores);
  int64_t total = 0;
  std::ranges::fill(out, 0);
  for (size_t slot = 0; slot < values.size(); ++slot) {
    const int64_t below = top - scores[slot];
    const int64_t weight =
        power_curve()((below & 0xfff) << 4) >> std::min<int64_t>(below >> 12, 31);
    total += weight;
    for (size_t i = 0; weight != 0 && i < out.size(); ++i)
      out[i] += weight * widened(values[slot][i]);
  }
  const auto [share, pairs] = inverse(total, 34, reciprocal_curve());
  for (Fixed& x : out) x = wrapped(((x >> 12) * share) >> (32 - 2 * pairs));
}

}  // namespace sluice::dataflow
