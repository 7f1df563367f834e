#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "runtime/weight_source.h"

namespace sluice {

// Tells the thread that made it how much of a graph's weights has been read.
class WatchedWeights final : public WeightSource {
 public:
  using Report = std::function<void(uint64_t bytes, uint64_t total)>;

  WatchedWeights(const WeightSource& source, const Graph& graph, Report report)
      : source_(source), report_(std::move(report)) {
    for (const Weight& weight : graph.weights) total_ += row_bytes(weight.format, weight.values());
  }

  void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const override {
    source_.read(weight, first_row, into);
    const uint64_t bytes = bytes_ += into.size();
    if (report_ && std::this_thread::get_id() == owner_) report_(std::min(bytes, total_), total_);
  }

  void finish() const {
    if (report_) report_(total_, total_);
  }

 private:
  const WeightSource& source_;
  Report report_;
  std::thread::id owner_ = std::this_thread::get_id();
  uint64_t total_ = 0;
  mutable std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace sluice
