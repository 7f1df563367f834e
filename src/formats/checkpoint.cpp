#include "formats/checkpoint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/math.h"
#include "formats/safetensors.h"
#include "tensor/blocks.h"

namespace sluice {
namespace {

std::string common_name(std::string_view name) {
  for (const std::string_view prefix :
       {"model.", "language_model.", "model.", "transformer.", "bert."}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::string(name);
}

template <class Element>
void read_transposed(const File& file, const StoredTensor& tensor, size_t first_row, size_t rows,
                     std::byte* into) {
  const size_t columns = tensor.shape[1];
  std::vector<Element> column(rows);
  for (size_t c = 0; c < columns; ++c) {
    file.read(tensor.offset + (c * tensor.shape[0] + first_row) * sizeof(Element),
              std::as_writable_bytes(std::span(column)));
    for (size_t r = 0; r < rows; ++r) {
      std::memcpy(into + (r * columns + c) * sizeof(Element), &column[r], sizeof(Element));
    }
  }
}

void undo(ValueChange change, std::byte* floats, size_t count) {
  for (std::byte* at = floats; at < floats + count * sizeof(float); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, at, sizeof value);
    if (change == ValueChange::plus_one) {
      value -= 1;
    } else {
      value = value < 0 ? static_cast<float>(logarithm(-value)) : -INFINITY;
    }
    std::memcpy(at, &value, sizeof value);
  }
}

// A byte of the file has two neighbouring values.
void read_mxfp4(const OpenFiles& files, const CheckpointTensor& tensor, size_t first_block,
                size_t blocks, std::byte* into) {
  constexpr size_t half = sizeof(BlockMxfp4::nibbles);
  const std::string nibbles =
      files.at(tensor.stored.file).read(tensor.stored.offset + first_block * half, blocks * half);
  const std::string exponents =
      files.at(tensor.exponents->file).read(tensor.exponents->offset + first_block, blocks);
  for (size_t b = 0; b < blocks; ++b) {
    BlockMxfp4 block{static_cast<uint8_t>(exponents[b])};
    for (size_t i = 0; i < half / 2; ++i) {
      const auto early = static_cast<uint8_t>(nibbles[b * half + i]);
      const auto late = static_cast<uint8_t>(nibbles[b * half + half / 2 + i]);
      block.nibbles[2 * i] = (early & 15) | late << 4;
      block.nibbles[2 * i + 1] = early >> 4 | (late & 0xF0);
    }
    std::memcpy(into + b * sizeof block, &block, sizeof block);
  }
}

size_t stride_of(const StoredTensor& stored) {
  return row_bytes(*stored.format, stored.shape.size() == 2 ? stored.shape[1] : 1);
}

// Rows of the stored tensor, whatever `runs` says.
void read_stored(const OpenFiles& files, const CheckpointTensor& tensor, size_t first_row,
                 size_t rows, std::byte* into) {
  const StoredTensor& stored = tensor.stored;
  const size_t stride = stride_of(stored);
  if (tensor.transposed) {
    const auto read =
        stored.format == Format::f32 ? read_transposed<uint32_t> : read_transposed<uint16_t>;
    read(files.at(stored.file), stored, first_row, rows, into);
  } else if (tensor.exponents) {
    const size_t a_row = stride / sizeof(BlockMxfp4);
    read_mxfp4(files, tensor, first_row * a_row, rows * a_row, into);
  } else {
    files.at(stored.file).read(stored.offset + first_row * stride, {into, rows * stride});
  }
}

void read_runs(const OpenFiles& files, const CheckpointTensor& tensor, size_t first_row,
               size_t rows, std::byte* into) {
  const size_t stride = stride_of(tensor.stored);
  for (const RowRuns& runs : tensor.runs) {
    while (rows > 0 && first_row < runs.count * runs.length) {
      const size_t in_run = first_row % runs.length;
      const size_t stored_row = runs.first + first_row / runs.length * runs.stride + in_run;
      // Single rows are read together with those between them, which takes far fewer calls.
      const bool is_singles = runs.length == 1 && runs.count > 1;
      const size_t step = is_singles ? runs.stride : 1;
      const size_t count =
          std::min(rows, is_singles ? runs.count - first_row : runs.length - in_run);
      std::vector<std::byte> spaced(step > 1 ? count * step * stride : 0);
      read_stored(files, tensor, stored_row, (count - 1) * step + 1,
                  step > 1 ? spaced.data() : into);
      for (size_t i = 0; step > 1 && i < count; ++i)
        std::memcpy(into + i * stride, &spaced[i * step * stride], stride);
      into += count * stride;
      first_row += count;
      rows -= count;
    }
    if (rows == 0) return;
    first_row -= runs.count * runs.length;
  }
}

void read_transposed_runs(const File& file, const CheckpointTensor& tensor, size_t first_row,
                          size_t rows, std::byte* into) {
  const RowRuns& runs = tensor.runs.at(0);
  const size_t size = row_bytes(*tensor.stored.format, 1);
  const size_t outputs = tensor.stored.shape[1];
  std::vector<std::byte> head(runs.length * outputs * size);
  for (size_t row = first_row; row < first_row + rows; ++row) {
    if (row == first_row || row % outputs == 0)
      file.read(tensor.stored.offset + (runs.first + row / outputs * runs.stride) * outputs * size,
                head);
    for (size_t i = 0; i < runs.length; ++i, into += size)
      std::memcpy(into, &head[(i * outputs + row % outputs) * size], size);
  }
}

}  // namespace

std::vector<size_t> CheckpointTensor::shape() const {
  if (transposes_runs) return {runs.at(0).count * stored.shape.at(1), runs[0].length};
  std::vector<size_t> shape = stored.shape;
  if (!runs.empty()) shape[0] = 0;
  for (const RowRuns& some : runs) shape[0] += some.count * some.length;
  return shape;
}

Config read_model_config(const std::filesystem::path& path) {
  const Config outer(read_json(path), path.string());
  return outer.overlaid(outer.section("text_config"));
}

Tensors safetensors_tensors(Repository& repository, const Config& config) {
  const bool conv1d = config.has("model_type") && config.text("model_type") == "gpt2";
  Tensors tensors;
  for (StoredTensor& stored : read_safetensors_headers(repository)) {
    const std::string name = common_name(stored.name);
    const bool transposed = conv1d && name.starts_with("h.") && stored.shape.size() == 2;
    if (transposed) std::swap(stored.shape[0], stored.shape[1]);
    tensors[name] = {.stored = std::move(stored), .transposed = transposed};
  }
  return tensors;
}

bool has_own_head(Repository& repository, const Tensors& tensors) {
  const auto head = tensors.find("lm_head.weight");
  const auto table =
      tensors.find(tensors.contains("wte.weight") ? "wte.weight" : "embed_tokens.weight");
  if (head == tensors.end() || table == tensors.end()) return false;
  const StoredTensor& a = head->second.stored;
  const StoredTensor& b = table->second.stored;
  if (!a.format || a.format != b.format || a.shape != b.shape) return true;
  const uint64_t size = stored_bytes(a);
  const uint64_t sample = std::min<uint64_t>(size, 16 << 10);
  return std::ranges::any_of(std::array{uint64_t{0}, size - sample}, [&](uint64_t at) {
    return repository.read(a.file, a.offset + at, sample) !=
           repository.read(b.file, b.offset + at, sample);
  });
}

void read_rows(const OpenFiles& files, const CheckpointTensor& tensor, size_t first_row,
               size_t rows, std::byte* into) {
  if (const size_t head = tensor.interleaved_rows) {
    for (size_t row = first_row; row < first_row + rows; ++row, into += stride_of(tensor.stored)) {
      const size_t stored_row = row / head * head + row % (head / 2) * 2 + row % head / (head / 2);
      read_stored(files, tensor, stored_row, 1, into);
    }
  } else if (tensor.transposes_runs) {
    read_transposed_runs(files.at(tensor.stored.file), tensor, first_row, rows, into);
  } else if (!tensor.runs.empty()) {
    read_runs(files, tensor, first_row, rows, into);
  } else {
    read_stored(files, tensor, first_row, rows, into);
    if (tensor.change != ValueChange::none) undo(tensor.change, into, rows);
  }
}

}  // namespace sluice
