#include "dataflow/arithmetic.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random.h"
#include "tensor/codec.h"

namespace sluice::dataflow {
namespace {

std::vector<Fixed> random_row(uint64_t seed, size_t count, float size) {
  std::vector<Fixed> row(count);
  for (size_t i = 0; i < count; ++i) row[i] = to_fixed(size * random_signed(seed, i));
  return row;
}

TEST(Arithmetic, ActivationsFollowTheirFunctions) {
  for (int step = -2000; step < 2000; ++step) {
    const double x = step * 0.0137;
    const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    EXPECT_NEAR(to_float(activated(gate_curve(Activation::silu), to_fixed(x))),
                x / (1 + std::exp(-x)), 1e-3);
    EXPECT_NEAR(to_float(activated(gate_curve(Activation::gelu_tanh), to_fixed(x))),
                x / 2 * (1 + std::tanh(inner)), 1e-3);
  }
}

TEST(Arithmetic, NormsHoldFromTinyRowsToHugeOnes) {
  for (const size_t width : {2, 96, 576, 4096, 65536}) {
    for (const float size : {0.0f, 0.01f, 1.0f, 1e6f}) {
      const std::vector<Fixed> given = random_row(width, width, size);
      const double mean = to_float(std::reduce(given.begin(), given.end())) / width;
      double variance = 0;
      for (const Fixed x : given) variance += std::pow(to_float(x) - mean, 2) / width;
      std::vector<Fixed> row = given;
      Centring{width}(row);
      Normalising(width, 1e-5f)(row);
      for (size_t i = 0; i < width; i += 1 + width / 50)
        EXPECT_NEAR(to_float(row[i]), (to_float(given[i]) - mean) / std::sqrt(variance + 1e-5),
                    2e-3);
    }
  }
}

TEST(Arithmetic, AProductIsWithinHalfAStepForEachCode) {
  constexpr size_t columns = 128;
  for (const Format format : {Format::q4_0, Format::q8_0}) {
    for (const float size : {1e-3f, 1.0f, 3e4f}) {
      std::vector<float> weights(columns);
      for (size_t i = 0; i < columns; ++i) weights[i] = random_signed(1, i);
      std::vector<std::byte> bytes(row_bytes(format, columns));
      encode(format, weights, bytes.data());
      decode(format, bytes.data(), weights);
      const std::vector<Fixed> row = random_row(2, columns, size);
      std::vector<CodeBlock> codes;
      double exact = 0;
      for (size_t i = 0; i < columns; ++i) {
        if (i % block_values == 0)
          codes.push_back(quantised(std::span(row).subspan(i).first<block_values>()));
        const Fixed step = Fixed{1} << codes.back().exponent;
        const Fixed rounded = codes.back().codes[i % block_values] * step;
        EXPECT_LE(std::abs(rounded - row[i]), std::abs(row[i]) > 127 * step ? step : step / 2);
        exact += weights[i] * double{to_float(rounded)};
      }
      EXPECT_NEAR(to_float(dot(weight_blocks(format, bytes), codes)), exact, 1e-5 + 1e-6 * size);
    }
  }
}

TEST(Arithmetic, AttentionIsCloseToASoftmax) {
  constexpr size_t dims = 16;
  constexpr size_t slots = 300;
  constexpr float scale = 0.25;
  const std::vector<Fixed> numbers = random_row(3, (2 * slots + 1) * dims, 3);
  std::vector<Short> codes(numbers.size());
  std::ranges::transform(numbers, codes.begin(), shortened);
  std::vector<const Short*> keys;
  std::vector<const Short*> values;
  std::vector<double> exact(dims);
  double total = 0;
  for (size_t at = dims; at < numbers.size(); at += 2 * dims) {
    keys.push_back(&codes[at]);
    values.push_back(&codes[at + dims]);
    double score = 0;
    for (size_t i = 0; i < dims; ++i) score += to_float(numbers[i]) * to_float(numbers[at + i]);
    total += std::exp(scale * score);
    for (size_t i = 0; i < dims; ++i)
      exact[i] += std::exp(scale * score) * to_float(numbers[at + dims + i]);
  }
  std::vector<Fixed> out(dims);
  attend(std::span(codes).first(dims), keys, values, scale, out);
  for (size_t i = 0; i < dims; ++i) EXPECT_NEAR(to_float(out[i]), exact[i] / total, 3e-3);
}

TEST(Arithmetic, TheCacheSaturates) {
  EXPECT_EQ(shortened(to_fixed(5000)), shortened(to_fixed(2047.9f)));
  EXPECT_EQ(shortened(to_fixed(-5000)), shortened(to_fixed(-2048)));
  EXPECT_NE(shortened(to_fixed(2047)), shortened(to_fixed(2047.9f)));
}

}  // namespace
}  // namespace sluice::dataflow
