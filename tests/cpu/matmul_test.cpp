#include <cstring>

#include "base/buffer.h"
#include "base/sizes.h"
#include "cpu/packing.h"
#include "support/matrices.h"
#include "support/tiny_model.h"

namespace sluice::cpu {
namespace {

constexpr size_t outputs = 21;
constexpr size_t columns = 768;  // a whole slab and part of another
constexpr size_t rows = 27;

class Matrix {
 public:
  template <class Byte>
  Matrix(Format format, Byte byte)
      : format_(format),
        stride_(row_bytes(format, columns)),
        stored_(stored_blocks(format, outputs * columns, byte)),
        packed_(round_up(outputs, lanes) * stride_) {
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

void check(const Matrix& matrix) {
  const std::vector<float> x = exact_input(rows, columns);
  const std::vector<float> got = matrix.times(scalar::kernels, x, rows);
  for (size_t output = 0; output < outputs; ++output) {
    const std::vector<float> weights = matrix.row(output);
    for (size_t row = 0; row < rows; ++row)
      expect_product(got[row * outputs + output], weights, &x[row * columns]);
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

INSTANTIATE_TEST_SUITE_P(, IsaMatmul, testing::ValuesIn(all_formats),
                         [](const auto& test) { return std::string(traits(test.param).name); });

}  // namespace
}  // namespace sluice::cpu
