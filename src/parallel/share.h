#pragma once

#include "parallel/columns.h"
#include "runtime/footprint.h"
#include "runtime/weight_source.h"

namespace sluice::parallel {

// What one rank runs. All ranks' graphs have the same nodes, with other widths and weights. The
// last gives the rank's run of the logits, which only rank 0 needs together.
struct Share {
  Share(const Graph& whole, const Columns& columns, size_t rank);

  // With this graph's nodes in place of the whole one's.
  Batch translated(Batch batch) const;

  Graph graph;
  std::vector<NodeId>
      starts;  // for each node of the whole graph, and its end: the first that is for it
  std::vector<NodeId> twins;  // for each: the one that gives this rank's columns of it
};

// Enough for any of the ranks, with pages that all can number alike.
Footprint footprint(const Graph& graph, size_t ranks, Format kv);

// Reads a share's weights from the whole model's.
class ShareWeights final : public WeightSource {
 public:
  explicit ShareWeights(const WeightSource& whole) : whole_(whole) {}

  void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const override;

 private:
  const WeightSource& whole_;
};

}  // namespace sluice::parallel
