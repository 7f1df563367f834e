#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace sluice {

// The processes that run one model together. What one sends to another arrives in order.
class Ranks {
 public:
  template <class Byte>
  struct Parcel {
    size_t rank;
    std::span<Byte> bytes;
  };
  using Outgoing = std::vector<Parcel<const std::byte>>;
  using Incoming = std::vector<Parcel<std::byte>>;

  virtual ~Ranks() = default;

  virtual size_t own() const = 0;
  virtual size_t count() const = 0;

  // Sends and receives all at once. A receiver must expect exactly the size that is sent.
  virtual void exchange(const Outgoing& outgoing, const Incoming& incoming) = 0;
};

}  // namespace sluice
