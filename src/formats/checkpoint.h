#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "formats/config.h"
#include "formats/gguf.h"
#include "formats/repository.h"

namespace sluice {

// What GGUF does to some vectors of f32.
enum class ValueChange : uint8_t { none, plus_one, negated_exponential };

// So many runs of a stored tensor's rows, each `stride` rows after the one before.
struct RowRuns {
  size_t first;
  size_t length;
  size_t count = 1;
  size_t stride = 0;
};

// A tensor under its common name, with what its file did to it.
struct CheckpointTensor {
  StoredTensor stored;          // its shape is outputs by inputs, even when `transposed`
  bool transposed = false;      // the file holds inputs by outputs
  size_t interleaved_rows = 0;  // a Llama GGUF interleaves the halves of each head of this size
  ValueChange change = ValueChange::none;
  std::vector<RowRuns> runs;     // for one of several tensors that are stored as one
  bool transposes_runs = false;  // of a single RowRuns: each run is then a head, inputs by outputs
  std::optional<StoredTensor> exponents;  // of MXFP4 in safetensors, where `stored` has the nibbles

  std::vector<size_t> shape() const;
};

// Names are those of `transformers`, without a prefix such as "model.".
using Tensors = std::map<std::string, CheckpointTensor>;

// A multimodal model's config is that of its text model.
Config read_model_config(const std::filesystem::path& path);

// `config` may be empty.
Tensors safetensors_tensors(Repository& repository, const Config& config);

// Whether the output head is stored, and differs from the embedding. Training a head changes all
// its rows, so a few are enough to tell, before the rest is downloaded.
bool has_own_head(Repository& repository, const Tensors& tensors);

// A GGUF header, and the other parts of a split file, in the terms of `transformers`.
Config gguf_config(Repository& repository, const GgufHeader& header, const Tensors& tensors);
Config gguf_generation_config(const GgufHeader& header);
Tensors gguf_tensors(Repository& repository, const GgufHeader& header);

using OpenFiles = std::map<std::string, File>;

// Reads rows in the stored format, with the file's changes undone. A vector has a row a value.
void read_rows(const OpenFiles& files, const CheckpointTensor& tensor, size_t first_row,
               size_t rows, std::byte* into);

}  // namespace sluice
