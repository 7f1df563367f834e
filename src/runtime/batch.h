#pragma once

#include <cstdint>
#include <vector>

#include "base/token.h"
#include "graph/graph.h"

namespace sluice {

using PageId = uint32_t;

constexpr size_t page_slots = 64;

// One layer's pages of one sequence. Slot s lies in page s / page_slots. A recurrent layer's pages
// hold its state, which the row of slot 0 starts afresh.
struct PageTable {
  size_t first = 0;  // the earlier pages have slid out of the window
  std::vector<PageId> pages;

  size_t end() const { return first + pages.size(); }
  PageId page_of(size_t slot) const { return pages.at(slot / page_slots - first); }
};

// Where a group's rows lie in one layer's cache.
struct LayerRows {
  std::vector<uint32_t> slots;  // one for each row, rising
  PageTable table;
};

// A place in the cache for one row of the residual stream.
struct HeldRow {
  PageId page;
  uint32_t index;  // below PageLayout::held_rows
};

// A vector that stands in for the embedding of the token at a position.
struct GivenRow {
  uint32_t position;
  std::vector<float> values;
};

// What a group's last row reports beside its logits.
enum class Glimpse : uint8_t {
  none,
  hidden,    // the input of the head
  attention  // on each slot of the last layer that attends, as the mean over its heads
};

// Rows of one sequence that run through the same nodes.
//
// Rows that begin at node 0 enter as tokens, and others also from `held_in`. Rows that end before
// the last node leave into `held_out`. Inside the graph, both ends are a layer's `begin` or its
// `after_store`.
//
// Rows that are `weighed` begin at a layer's `after_store` and end with its attention. They leave
// nothing behind, and tell only how their attention falls on each page.
struct RowGroup {
  NodeId begin = 0;
  NodeId end = 0;
  std::vector<uint32_t> positions;  // one for each row
  std::vector<Token> tokens;
  std::vector<HeldRow> held_in;
  std::vector<HeldRow> held_out;
  std::vector<LayerRows> layers;  // one for each layer; empty for those that the rows do not visit
  size_t logit_rows = 0;          // so many of the last rows want logits
  bool weighed = false;
  size_t picking_rows = 0;  // so many of the last rows are an answer's, which a Pick narrows
  std::vector<GivenRow> given;
  Glimpse glimpse = Glimpse::none;
  uint32_t second_text = UINT32_MAX;  // for an encoder: the position at which it begins

  size_t rows() const { return positions.size(); }
};

// The work of one step. It is plain data.
struct Batch {
  std::vector<RowGroup> groups;
};

}  // namespace sluice
