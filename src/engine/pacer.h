#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace sluice {

// What a row costs, where a row at the start of a sequence costs 1.
class RowCost {
 public:
  explicit RowCost(const Graph& graph);

  double at(size_t slot) const;
  double of_logits() const { return logits_; }

 private:
  std::vector<std::pair<KvShape, double>> attention_;  // the cost of each slot that a layer sees
  double logits_ = 0;
};

// Learns how much work this machine does in a second, so that a step can be sized by time.
class Pacer {
 public:
  // Nothing until a step has been timed.
  double work_in(double seconds) const {
    return seconds_per_work_ ? seconds / *seconds_per_work_ : 0;
  }

  void observe(double work, double seconds);

 private:
  std::optional<double> seconds_per_work_;
};

}  // namespace sluice
