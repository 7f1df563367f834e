#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sluice {

// 128 bits of XXH3. It tells accidents apart, and is no defence against an attacker.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  // The digest of all that this one stands for, and then of `bytes`.
  Digest then(std::span<const std::byte> bytes) const;

  template <class Values>
  Digest then_all(const Values& values) const {
    return then(std::as_bytes(std::span(values)));
  }
  Digest then(uint64_t number) const { return then(std::as_bytes(std::span(&number, 1))); }

  bool operator==(const Digest&) const = default;
};

}  // namespace sluice
