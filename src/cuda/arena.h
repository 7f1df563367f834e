#pragma once

#include "base/sizes.h"
#include "cuda/gpu.h"

namespace sluice::cuda {

// Fails if the GPU has too little memory. `purpose` completes "for ...".
Memory allocate_for(std::string_view purpose, Gpu& gpu, size_t bytes);

// Hands out a GPU's memory in order. When it has too little it hands out addresses that must not be
// used, and the caller starts again after grow().
class Arena {
 public:
  explicit Arena(Gpu& gpu) : gpu_(gpu) { grow(); }

  template <class T>
  T* take(size_t count) {
    const size_t start = used_;
    used_ += round_up(count * sizeof(T), alignment);
    wanted_ = std::max(wanted_, used_);
    return reinterpret_cast<T*>(base() + (used_ <= capacity_ ? start : 0));
  }

  void clear() { used_ = 0; }

  // Returns whether it had to.
  bool grow();

  std::byte* base() const { return memory_.get(); }
  size_t used() const { return used_; }

 private:
  static constexpr size_t alignment = 32;
  static constexpr size_t least_bytes = size_t{1} << 16;

  Gpu& gpu_;
  Memory memory_;
  size_t capacity_ = 0;
  size_t used_ = 0;
  size_t wanted_ = least_bytes;
};

}  // namespace sluice::cuda
