#pragma once

#include <vector>

#include "runtime/batch.h"

namespace sluice {

// Which rows each node must compute: those that a cache write, a held row or wanted logits depend
// on. So the head and most of the last layer run only for rows that want logits, and rows that
// stop after a cache write get no queries.
class Demand {
 public:
  Demand(const Graph& graph, const Batch& batch);

  // A node computes so many of a group's last rows.
  size_t rows(NodeId node, size_t group) const { return rows_[node * groups_ + group]; }

 private:
  size_t groups_;
  std::vector<uint32_t> rows_;
};

}  // namespace sluice
