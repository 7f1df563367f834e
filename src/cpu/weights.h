#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "cpu/kernels/kernels.h"
#include "runtime/weight_source.h"

namespace sluice::cpu {

// A graph's weights, packed for the kernels and laid out in the order that they are used.
class Weights {
 public:
  Weights(const Graph& graph, const WeightSource& source, ThreadPool& pool);

  const float* vector(WeightId id) const { return reinterpret_cast<const float*>(starts_[id]); }

  // All but its input.
  Product product(const Linear& op) const;

  // One row of a table, as floats.
  void look_up(WeightId table, size_t row, float* out) const;

 private:
  const std::vector<Weight>& weights_;
  Buffer bytes_;
  std::vector<std::byte*> starts_;
};

}  // namespace sluice::cpu
