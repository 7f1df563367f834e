#include "cuda/arena.h"

#include <utility>

namespace sluice::cuda {

Memory allocate_for(std::string_view purpose, Gpu& gpu, size_t bytes) {
  if (Memory memory = gpu.allocate(bytes)) return memory;
  fail(
      "The {} has {} of memory free, too little for {} ({}). Close other programs that use it, or "
      "lower --context or --chunk.",
      gpu.name(), human_bytes(gpu.free_bytes()), purpose, human_bytes(bytes));
}

bool Arena::grow() {
  if (wanted_ <= capacity_) return false;
  const size_t bytes = std::exchange(wanted_, least_bytes) / 4 * 5;
  // If there is none to be had, a later and smaller step asks again.
  capacity_ = 0;
  memory_.reset();
  memory_ = allocate_for("a step", gpu_, bytes);
  capacity_ = bytes;
  return true;
}

}  // namespace sluice::cuda
