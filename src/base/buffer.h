#pragma once

#include <cstddef>
#include <memory>

namespace sluice {

// Zeroed memory that starts on a cache line. A large buffer lies in huge pages, and becomes
// resident only where it is touched.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size);

  size_t size() const { return bytes_.get_deleter().size; }
  std::byte* data() const { return bytes_.get(); }
  float* floats() const { return reinterpret_cast<float*>(data()); }

  // Makes room for `size` bytes. The contents are lost if it has to grow.
  void reserve(size_t size) {
    if (size > this->size()) *this = Buffer(size);
  }

  // Gives the system back the huge pages that lie wholly after `offset`. Their contents are lost.
  void release_from(size_t offset);

 private:
  struct Release {
    size_t size;
    void operator()(std::byte* bytes) const;
  };
  std::unique_ptr<std::byte, Release> bytes_{nullptr, Release{0}};
};

}  // namespace sluice
