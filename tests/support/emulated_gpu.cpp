#include "support/emulated_gpu.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "base/sizes.h"
#include "cuda/kernels/table.h"
#include "support/emulated_block.h"

namespace sluice {
namespace {

constexpr size_t most_blocks_yz = 65535;

// Shared memory and the fibers are the process's.
std::recursive_mutex turn;

// In place of NCCL, it takes a GPU's bytes through the hosts.
class StagedRanks final : public Ranks {
 public:
  StagedRanks(cuda::Gpu& gpu, Ranks& hosts) : gpu_(gpu), hosts_(hosts) {}

  size_t own() const override { return hosts_.own(); }
  size_t count() const override { return hosts_.count(); }

  void exchange(const Outgoing& outgoing, const Incoming& incoming) override {
    std::deque<std::vector<std::byte>> staged;
    Outgoing sent;
    Incoming received;
    for (const auto& [rank, bytes] : outgoing) {
      sent.push_back({rank, staged.emplace_back(bytes.size())});
      if (!bytes.empty()) gpu_.copy(staged.back().data(), bytes.data(), bytes.size());
    }
    for (const auto& [rank, bytes] : incoming)
      received.push_back({rank, staged.emplace_back(bytes.size())});
    hosts_.exchange(sent, received);
    for (size_t i = 0; i < incoming.size(); ++i) {
      const std::span<std::byte> bytes = incoming[i].bytes;
      if (!bytes.empty()) gpu_.copy(bytes.data(), received[i].bytes.data(), bytes.size());
    }
  }

 private:
  cuda::Gpu& gpu_;
  Ranks& hosts_;
};

}  // namespace

cuda::Memory EmulatedGpu::allocate(size_t bytes) {
  const std::lock_guard lock(turn);
  if (bytes > free_) return nullptr;
  const size_t page = getpagesize();
  const size_t size = round_up(bytes, page);
  auto* start = static_cast<std::byte*>(
      mmap(nullptr, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  invariant(start != MAP_FAILED, "the emulated GPU has no memory");
  std::fill_n(start, size, std::byte{0xFF});
  mprotect(start, size + page, PROT_NONE);
  mappings_[start] = size;
  free_ -= bytes;
  return {start + size - round_up(bytes, 32), [=, this](std::byte*) {
            const std::lock_guard freeing(turn);
            munmap(start, size + page);
            mappings_.erase(start);
            free_ += bytes;
          }};
}

cuda::Memory EmulatedGpu::reach(std::span<std::byte> window) {
  return {window.data(), [](std::byte*) {}};
}

void EmulatedGpu::set_open(bool is_open) {
  for (const auto& [start, size] : mappings_)
    mprotect(start, size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

bool EmulatedGpu::holds(const void* address, size_t bytes) const {
  auto* first = static_cast<std::byte*>(const_cast<void*>(address));
  const auto found = mappings_.lower_bound(first);
  return found != mappings_.end() && first + bytes <= found->first + found->second;
}

void EmulatedGpu::copy(void* to, const void* from, size_t bytes) {
  const std::lock_guard lock(turn);
  invariant(holds(to, bytes) != holds(from, bytes), "a copy is not between the host and the GPU");
  set_open(true);
  std::memcpy(to, from, bytes);
  set_open(false);
}

void EmulatedGpu::run(std::span<const cuda::Launch> launches) {
  const std::lock_guard lock(turn);
  set_open(true);
  for (const cuda::Launch& launch : launches) {
    const bool backwards = ++launches_ % 2 == 0;
    const cuda::Grid& grid = launch.grid;
    const size_t blocks = grid.x * grid.y * grid.z;
    cuda::with_body(launch.kernel, [&]<class Body>(Body, const auto& task) {
      invariant(blocks > 0 && std::max(grid.y, grid.z) <= most_blocks_yz && launch.threads > 0 &&
                    launch.threads <= Body::most_threads && launch.threads % cuda::warp_lanes == 0,
                "a GPU would refuse a launch");
      const std::function<void()> thread = [&] { Body::run(task); };
      for (size_t i = 0; i < blocks; ++i) {
        const size_t block = backwards ? blocks - 1 - i : i;
        run_block({block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y},
                  launch.threads, backwards, thread);
      }
    });
  }
  set_open(false);
}

std::function<void()> EmulatedGpu::record(std::span<const cuda::Launch> launches) {
  ++recordings;
  return [this, kept = std::vector(launches.begin(), launches.end())] {
    ++replays;
    run(kept);
  };
}

std::unique_ptr<Ranks> EmulatedGpu::connect(Ranks& hosts) {
  return std::make_unique<StagedRanks>(*this, hosts);
}

}  // namespace sluice
