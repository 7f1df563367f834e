#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "cuda/launch.h"
#include "runtime/ranks.h"

namespace sluice::cuda {

// Bytes at a GPU's address, which last as long as this does.
using Memory = std::shared_ptr<std::byte>;

// All that the executor asks of a GPU. Its work is done in the order in which it is given.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::string name() const = 0;
  virtual uint64_t free_bytes() const = 0;

  // Null if there is too little.
  virtual Memory allocate(size_t bytes) = 0;

  // Lets kernels write to another device's memory, which this process has mapped.
  virtual Memory reach(std::span<std::byte> window) = 0;

  // In either direction, from any thread. It returns when it is done.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;

  virtual void run(std::span<const Launch> launches) = 0;

  // Returns what runs them all for the price of one: a CUDA graph.
  virtual std::function<void()> record(std::span<const Launch> launches) = 0;

  // The same ranks, for bytes on their GPUs. All of them call it together.
  virtual std::unique_ptr<Ranks> connect(Ranks& hosts) = 0;
};

// What libsluice_nccl.so gives.
using OpenNccl = Ranks*(Ranks& hosts, void* stream);

// The first of CUDA_VISIBLE_DEVICES. Fails, saying why, if there is none that can be used.
std::shared_ptr<Gpu> open_gpu();

}  // namespace sluice::cuda
