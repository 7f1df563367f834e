#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tensor/format.h"

namespace sluice {

// A tensor as a file's header describes it.
struct StoredTensor {
  std::string name;
  std::vector<size_t> shape;     // outermost first, as PyTorch writes it
  std::string type;              // in the file's own words
  std::optional<Format> format;  // nothing for a type that we cannot read
  std::string file;
  uint64_t offset = 0;  // from the start of the file
};

// The size of a tensor of known format; an error if its shape is impossible.
uint64_t stored_bytes(const StoredTensor& tensor);

[[noreturn]] void fail_cut_short(const std::string& file, uint64_t size, uint64_t needed);

}  // namespace sluice
