#pragma once

#include <map>

#include "cuda/gpu.h"

namespace sluice {

// Runs the kernels' own source on the CPU, with a fiber for each thread. It checks their logic and
// the host's, and says nothing of nvcc, of a real tensor core's rounding, or of speed.
//
// Its memory starts as NaNs, ends at a guard page, and is closed to the host but for copy(). Warps
// and blocks take their turns in either order, so that a missing barrier shows.
class EmulatedGpu final : public cuda::Gpu {
 public:
  explicit EmulatedGpu(uint64_t bytes = uint64_t{4} << 30) : free_(bytes) {}

  std::string name() const override { return "emulated GPU"; }
  uint64_t free_bytes() const override { return free_; }
  cuda::Memory allocate(size_t bytes) override;
  cuda::Memory reach(std::span<std::byte> window) override;
  void copy(void* to, const void* from, size_t bytes) override;
  void run(std::span<const cuda::Launch> launches) override;
  std::function<void()> record(std::span<const cuda::Launch> launches) override;
  std::unique_ptr<Ranks> connect(Ranks& hosts) override;

  size_t recordings = 0;
  size_t replays = 0;

 private:
  void set_open(bool is_open);
  bool holds(const void* address, size_t bytes) const;

  uint64_t free_;
  std::map<std::byte*, size_t, std::greater<>> mappings_;
  size_t launches_ = 0;
};

}  // namespace sluice
