#include "base/digest.h"

#include <xxhash.h>

#include <array>

namespace sluice {

Digest Digest::then(std::span<const std::byte> bytes) const {
  const XXH128_hash_t added = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<uint64_t, 4> both = {high, low, added.high64, added.low64};
  const XXH128_hash_t result = XXH3_128bits(both.data(), sizeof both);
  return {result.high64, result.low64};
}

}  // namespace sluice
