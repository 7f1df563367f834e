#include "dataflow/weight_rows.h"

#include <algorithm>

#include "tensor/codec.h"

namespace sluice::dataflow {

std::vector<std::byte> read_rows(const WeightSource& source, const Weight& weight) {
  // A source may need the rows of one call in another format too.
  constexpr size_t rows_a_call = 4096;
  const size_t stride = row_bytes(weight.format, weight.columns);
  std::vector<std::byte> bytes(weight.rows * stride);
  for (size_t row = 0; row < weight.rows; row += rows_a_call) {
    const size_t count = std::min(rows_a_call, weight.rows - row);
    source.read(weight, row, std::span(bytes).subspan(row * stride, count * stride));
  }
  return bytes;
}

std::vector<Fixed> read_vector(const WeightSource& source, const Weight& weight, float offset) {
  std::vector<float> values(weight.rows);
  decode(weight.format, read_rows(source, weight).data(), values);
  std::vector<Fixed> fixed(values.size());
  std::ranges::transform(values, fixed.begin(), [&](float x) { return to_fixed(offset + x); });
  return fixed;
}

}  // namespace sluice::dataflow
