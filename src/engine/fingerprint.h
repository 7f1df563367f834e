#pragma once

#include <atomic>

#include "base/digest.h"
#include "runtime/executor.h"
#include "runtime/weight_source.h"

namespace sluice {

// Passes weights on to an executor, and learns from them what a page of its cache depends on.
class Fingerprint final : public WeightSource {
 public:
  explicit Fingerprint(const WeightSource& source) : source_(source) {}

  void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const override;

  Digest of_weights() const { return {high_, low_}; }

  // The executor has read all its weights, and none of its pages is in use.
  Digest finish(const Graph& graph, Executor& executor, const ExecutorSettings& settings) const;

 private:
  const WeightSource& source_;
  // Sums over rows, which threads read in any order and in pieces of any size.
  mutable std::atomic<uint64_t> high_ = 0;
  mutable std::atomic<uint64_t> low_ = 0;
};

}  // namespace sluice
