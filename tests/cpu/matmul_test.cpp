#include <cmath>
#include <cstring>

#include "base/buffer.h"
#include "base/sizes.h"
#include "cpu/packing.h"
#include "support/tiny_model.h"
#include "tensor/codec.h"
#include "tensor/half.h"

namespace sluice::cpu {
namespace {

constexpr size_t outputs = 21;
constexpr size_t columns = 768;  // a whole slab and part of another
constexpr size_t rows = 27;

class Matrix {
 public:
  // Every byte is byte(i), but for the scales, which must be finite.
  template <class Byte>
  Matrix(Format format, Byte byte)
      : format_(format),
        stride_(row_bytes(format, columns)),
        stored_(outputs * stride_),
        packed_(round_up(outputs, lanes) * stride_) {
    for (size_t i = 0; i < stored_.size(); ++i) stored_[i] = static_cast<std::byte>(byte(i));
    const size_t block_bytes = traits(format).block_bytes;
    for (size_t at = 0; at < stored_.size(); at += block_bytes) {
      const float value = random_signed(7, at);
      const uint16_t halves[] = {to_f16(value), to_f16(random_signed(8, at))};
      if (!is_quantised(format)) {
        encode(format, {&value, 1}, &stored_[at]);
      } else {
        std::memcpy(&stored_[format == Format::q6_k ? at + block_bytes - 2 : at], halves,
                    block_bytes % 4 == 0 ? 4 : 2);
      }
    }
    for (size_t r = 0; r < outputs; ++r)
      pack_row(format, &stored_[r * stride_], columns, r % lanes, panel(r));
  }

  std::vector<float> row(size_t r) const {
    std::vector<std::byte> bytes(stride_);
    unpack_row(format_, panel(r), columns, r % lanes, bytes.data());
    EXPECT_EQ(std::memcmp(bytes.data(), &stored_[r * stride_], stride_), 0);
    std::vector<float> values(columns);
    decode(format_, &stored_[r * stride_], values);
    return values;
  }

  // Takes `height` rows of x at a time.
  std::vector<float> times(const Kernels& kernels, const std::vector<float>& x,
                           size_t height) const {
    std::vector<float> out(rows * outputs);
    for (size_t first = 0; first < rows; first += height) {
      const size_t count = std::min(height, rows - first);
      const Buffer prepared(kernels.prepared_bytes(format_, count, columns));
      std::vector<float*> places;
      for (size_t r = 0; r < count; ++r) {
        kernels.prepare_row(format_, &x[(first + r) * columns], columns, r, count, prepared.data());
        places.push_back(&out[(first + r) * outputs]);
      }
      std::vector<float> sums(2 * memory_streams * count * lanes);
      const Product product{packed_.data(), lanes * stride_, format_, nullptr, prepared.data()};
      kernels.matmul({.main = product,
                      .rows = count,
                      .columns = columns,
                      .outputs = outputs,
                      .out = places.data()},
                     0, ceil_div(outputs, lanes), sums.data());
    }
    return out;
  }

 private:
  std::byte* panel(size_t r) const { return packed_.data() + r / lanes * lanes * stride_; }

  Format format_;
  size_t stride_;
  std::vector<std::byte> stored_;
  Buffer packed_;
};

// Each block is whole numbers that reach ±127, times a power of two, so quantising loses nothing.
// The first rows hold only the extremes.
std::vector<float> exact_input() {
  std::vector<float> x(rows * columns);
  for (size_t i = 0; i < x.size(); ++i) {
    const size_t row = i / columns;
    const float extreme = row == 0 || (row > 1 && random_bits(1, i) % 2) ? 127 : -127;
    const float code = row < 3 || i % 32 == 5 ? extreme : std::round(127 * random_signed(2, i));
    x[i] = std::ldexp(code, -static_cast<int>(random_bits(3, i / 32) % 4));
  }
  return x;
}

void check(const Matrix& matrix) {
  const std::vector<float> x = exact_input();
  const std::vector<float> got = matrix.times(scalar::kernels, x, rows);
  for (size_t output = 0; output < outputs; ++output) {
    const std::vector<float> weights = matrix.row(output);
    for (size_t row = 0; row < rows; ++row) {
      double exact = 0;
      double magnitude = 0;
      for (size_t i = 0; i < columns; ++i) {
        exact += double{weights[i]} * x[row * columns + i];
        magnitude += std::abs(weights[i] * x[row * columns + i]);
      }
      // One rounding of float for each of a block's two terms, on the sum of the magnitudes.
      ASSERT_NEAR(got[row * outputs + output], exact, 2.0 * columns / 32 * 0x1p-24 * magnitude);
    }
  }
  for (const Isa& isa : runnable_isas()) {
    for (const size_t height : {1, 2, 3, 4, 5, 7, 8, 11, 27}) {
      ASSERT_TRUE(same_bits(matrix.times(*isa.kernels, x, height), got))
          << isa.name << ", " << height << " rows";
    }
  }
}

class IsaMatmul : public testing::TestWithParam<Format> {};

TEST_P(IsaMatmul, IsExactAndTheSameInEveryTile) {
  check(Matrix(GetParam(), [](size_t i) { return random_bits(4, i); }));
}

// 0x80 is -128 in q8_0, which a file may hold though no quantiser writes it.
TEST_P(IsaMatmul, DoesNotSaturateAtTheExtremes) {
  for (const int byte : {0x00, 0x7F, 0x80, 0xFF})
    check(Matrix(GetParam(), [&](size_t) { return byte; }));
}

INSTANTIATE_TEST_SUITE_P(, IsaMatmul,
                         testing::Values(Format::f32, Format::f16, Format::bf16, Format::q8_0,
                                         Format::q4_0, Format::q4_1, Format::q5_0, Format::q5_1,
                                         Format::q4_k, Format::q5_k, Format::q6_k),
                         [](const auto& test) { return std::string(traits(test.param).name); });

}  // namespace
}  // namespace sluice::cpu
