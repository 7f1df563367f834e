#pragma once

#include "graph/graph.h"
#include "parallel/split.h"

namespace sluice::parallel {

constexpr size_t max_ranks = 64;

// That it can be split across.
size_t most_ranks(const Graph& graph);

// Which columns of each node each rank computes, and which it needs of the node's inputs for that.
// Only outputs are split, never a sum, so the number of ranks changes no bit.
struct Columns {
  // Fails if a rank would have no head.
  Columns(const Graph& graph, size_t ranks);

  std::vector<Split> computed;
  std::vector<std::vector<Split>> needed;
  std::vector<std::optional<HeadSplit>> heads;  // of each layer; none where every rank has all
};

}  // namespace sluice::parallel
