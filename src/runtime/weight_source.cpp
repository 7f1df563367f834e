#include "runtime/weight_source.h"

#include <cmath>
#include <cstring>
#include <set>

#include "base/random.h"
#include "tensor/codec.h"

namespace sluice {

std::vector<std::string> weight_files(const Tensors& tensors, const Graph& graph) {
  std::set<std::string> files;
  for (const Weight& weight : graph.weights) {
    const CheckpointTensor& tensor = tensors.at(weight.name);
    files.insert(tensor.stored.file);
    if (tensor.exponents) files.insert(tensor.exponents->file);
  }
  return {files.begin(), files.end()};
}

CheckpointWeights::CheckpointWeights(Repository& repository, const Tensors& tensors,
                                     const Graph& graph)
    : tensors_(tensors) {
  for (const std::string& name : weight_files(tensors, graph))
    files_.try_emplace(name, repository.path(name));
}

void CheckpointWeights::read(const Weight& weight, size_t first_row,
                             std::span<std::byte> into) const {
  const CheckpointTensor& tensor = tensors_.at(weight.name);
  const Format from = tensor.stored.format.value();
  const size_t stride = row_bytes(weight.format, weight.columns);
  const size_t rows = into.size() / stride;
  first_row += weight.first_row;
  if (from == weight.format) return read_rows(files_, tensor, first_row, rows, into.data());

  const size_t stored_stride = row_bytes(from, weight.columns);
  const auto stored = std::make_unique_for_overwrite<std::byte[]>(rows * stored_stride);
  read_rows(files_, tensor, first_row, rows, stored.get());
  std::vector<float> values(weight.columns);
  for (size_t row = 0; row < rows; ++row) {
    decode(from, stored.get() + row * stored_stride, values);
    encode(weight.format, values, into.data() + row * stride);
  }
}

void RandomWeights::read(const Weight& weight, size_t first_row, std::span<std::byte> into) const {
  // Rows repeat, since quantising billions of numbers would take longer than the benchmark. A
  // router's may not, or every token would choose the same few experts.
  const size_t distinct_rows = weight.stays_f32 ? weight.rows : 7;
  uint64_t seed = weight.first_row;
  for (const char letter : weight.name) seed = random_bits(seed, letter);
  const float size = weight.is_matrix() ? std::sqrt(3.0f / weight.columns) : 1;
  const size_t stride = row_bytes(weight.format, weight.columns);
  std::vector<float> values(weight.columns);
  for (size_t row = 0; row < into.size() / stride; ++row) {
    std::byte* bytes = into.data() + row * stride;
    if (row >= distinct_rows) {
      std::memcpy(bytes, bytes - distinct_rows * stride, stride);
      continue;
    }
    const size_t start = (first_row + row) % distinct_rows * weight.columns;
    for (size_t i = 0; i < values.size(); ++i) values[i] = size * random_signed(seed, start + i);
    encode(weight.format, values, bytes);
  }
}

}  // namespace sluice
