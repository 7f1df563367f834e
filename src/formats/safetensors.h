#pragma once

#include <string>
#include <vector>

#include "formats/repository.h"
#include "formats/stored_tensor.h"

namespace sluice {

constexpr size_t max_safetensors_header_bytes = size_t{16} << 20;

// The tensors of model.safetensors, or those that its index names, each from the shard named.
std::vector<StoredTensor> read_safetensors_headers(Repository& repository);

}  // namespace sluice
