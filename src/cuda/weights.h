#pragma once

#include <map>

#include "base/thread_pool.h"
#include "cuda/gpu.h"
#include "runtime/weight_source.h"

namespace sluice::cuda {

size_t tiled_bytes(Format format, size_t rows, size_t columns);

// Puts stored rows into tiles, as BlockShape has them. They begin a panel, and `tiles` begins as
// zeros.
void pack_tiles(Format format, size_t columns, std::span<const std::byte> rows, std::byte* tiles);

// A graph's weights on a GPU: matrices and tables in tiles, and the rest as they are stored.
class Weights {
 public:
  Weights(const Graph& graph, const WeightSource& source, Gpu& gpu, ThreadPool& pool);

  const std::byte* tiles(WeightId id) const { return memory_.get() + offsets_[id]; }
  const float* vector(WeightId id) const { return reinterpret_cast<const float*>(tiles(id)); }

  // Where each expert has the matrix that the first has at `id`.
  const std::byte* const* of_experts(WeightId id) const {
    return reinterpret_cast<const std::byte* const*>(expert_lists_.at(id).get());
  }

 private:
  void list_experts(const Experts& op, size_t experts, Gpu& gpu);

  Memory memory_;
  std::vector<size_t> offsets_;
  std::map<WeightId, Memory> expert_lists_;
};

}  // namespace sluice::cuda
