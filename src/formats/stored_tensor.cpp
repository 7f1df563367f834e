#include "formats/stored_tensor.h"

#include "base/sizes.h"

namespace sluice {

uint64_t stored_bytes(const StoredTensor& tensor) {
  const std::string what = fmt::format("Tensor {} of {}", tensor.name, tensor.file);
  const FormatTraits& format = traits(*tensor.format);
  size_t values = 1;
  for (const size_t extent : tensor.shape) values = checked_mul(values, extent, what);
  const size_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
  if (columns % format.block_values != 0) {
    fail("{} has rows of {} values, which {} cannot hold. The file is damaged; download it again.",
         what, columns, tensor.type);
  }
  return checked_mul(values / format.block_values, format.block_bytes, what);
}

void fail_cut_short(const std::string& file, uint64_t size, uint64_t needed) {
  fail("{} is cut short: it has {} bytes and its header needs {}. Delete it and download it again.",
       file, with_commas(size), with_commas(needed));
}

}  // namespace sluice
