#pragma once

#include <vector>

#include "runtime/batch.h"

namespace sluice {

// A row keeps its place in every buffer, whether or not its neighbours are computed.
struct BatchRow {
  const RowGroup* group;
  size_t in_group;
  size_t in_batch;

  size_t position() const { return group->positions[in_group]; }
  size_t token() const { return group->tokens[in_group]; }
  size_t slot(size_t layer) const { return group->layers[layer].slots.at(in_group); }
  const PageTable& table(size_t layer) const { return group->layers[layer].table; }
  PageId page(size_t layer) const { return table(layer).page_of(slot(layer)); }
  bool is_last() const { return in_group + 1 == group->rows(); }
};

std::vector<BatchRow> every_row(const Batch& batch);

// Which rows each node must compute: those that a cache write, a held row or wanted logits depend
// on. So the head and most of the last layer run only for rows that want logits, and rows that
// stop after a cache write get no queries.
class Demand {
 public:
  Demand(const Graph& graph, const Batch& batch);

  // A node computes so many of a group's last rows.
  size_t rows(NodeId node, size_t group) const { return rows_[node * groups_ + group]; }
  void list_rows(const Batch& batch, NodeId node, std::vector<BatchRow>& into) const;

 private:
  size_t groups_;
  std::vector<uint32_t> rows_;
};

}  // namespace sluice
