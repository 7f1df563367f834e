#include "server/request_memory.h"

#include <malloc.h>

#include <thread>

#include "base/error.h"
#include "base/machine.h"
#include "base/stopwatch.h"

namespace sluice::server {
namespace {

constexpr int large_block_bytes = 2 << 20;

Refusal too_large(const std::string& reason) {
  return {413,
          reason +
              " Send less text, or give the server a higher --memory-limit or a smaller --context.",
          "", "request_too_large"};
}

}  // namespace

RequestMemory::RequestMemory(uint64_t bytes, uint64_t most_resident, double patience)
    : bytes_(bytes), most_resident_(most_resident), patience_(patience) {
  // Left to itself, glibc raises both as it meets large blocks, and each thread then keeps its own.
  mallopt(M_MMAP_THRESHOLD, large_block_bytes);
  mallopt(M_TRIM_THRESHOLD, 2 * large_block_bytes);
}

Refusal RequestMemory::busy() {
  return {429, "Other requests hold the memory that this one needs. Try again soon.", "",
          "memory_full"};
}

void RequestMemory::Claim::shrink(uint64_t bytes) noexcept {
  // What was freed stays resident until then.
  if (bytes_ - bytes > large_block_bytes) malloc_trim(0);
  const std::lock_guard lock(memory_.mutex_);
  memory_.taken_ -= bytes_ - bytes;
  if (lasts_) memory_.lasting_ -= bytes_ - bytes;
  bytes_ = bytes;
}

bool RequestMemory::Claim::try_resize(uint64_t bytes) {
  if (bytes <= bytes_) {
    shrink(bytes);
    return true;
  }
  const std::lock_guard lock(memory_.mutex_);
  const uint64_t free = memory_.bytes_ - memory_.lasting_;
  const uint64_t share = lasts_ || bytes <= free / 64 ? free : free - free / 8;
  if (bytes > share && lasts_) {
    throw Refusal(
        413,
        fmt::format(
            "This encoder needs {} of memory, but the server has {} to spare. Name it with "
            "--embedder or --reranker, so that room is left for it, or raise --memory-limit.",
            human_bytes(bytes), human_bytes(share)),
        "", "request_too_large");
  }
  if (bytes > share) {
    throw too_large(
        fmt::format("This request needs about {} of memory, but the server has {} for one.",
                    human_bytes(bytes), human_bytes(share)));
  }
  if (memory_.taken_ - memory_.lasting_ + bytes - bytes_ > share) return false;
  memory_.taken_ += bytes - bytes_;
  if (lasts_) memory_.lasting_ += bytes - bytes_;
  bytes_ = bytes;
  return true;
}

void RequestMemory::Claim::resize(uint64_t bytes) {
  if (!try_resize(bytes)) throw busy();
}

void RequestMemory::Claim::await(uint64_t bytes) {
  const Stopwatch watch;
  // Two that each hold much could wait for each other.
  const double patience = bytes_ > memory_.bytes_ / 8 ? 0.5 : memory_.patience_;
  while (watch.seconds() < patience && !try_resize(bytes))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  resize(bytes);
}

void RequestMemory::Claim::check_resident() const {
  if (resident_bytes() + memory_.bytes_ / 8 <= memory_.most_resident_) return;
  const std::lock_guard lock(memory_.mutex_);
  if (memory_.taken_ - memory_.lasting_ - bytes_ > memory_.bytes_ / 8) throw busy();
  throw too_large("This request's documents need more memory than the server has.");
}

}  // namespace sluice::server
