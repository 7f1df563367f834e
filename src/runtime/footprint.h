#pragma once

#include <vector>

#include "base/sizes.h"
#include "runtime/batch.h"

// The sizes that executors allocate by, from the graph alone.
namespace sluice {

// Matrices are stored in panels of so many outputs.
constexpr size_t panel_rows = 16;

size_t weight_bytes(const Weight& weight);
size_t weight_bytes(const Graph& graph);

// A head's values in the cache, padded to whole vectors and blocks.
size_t padded_head_dim(Format kv, size_t head_dim);

// One head's keys, or its values, in one page.
size_t page_head_bytes(Format kv, size_t head_dim);

// A layer's index lies in each page after the keys and values: the entries head by head, then a
// step for each, and then what PoolPage keeps.
struct IndexLayout {
  IndexLayout(const Graph& graph, size_t layer, Format kv);

  size_t entries_of(size_t head) const { return entries_offset + head * entries * entry_bytes; }
  size_t steps_of(size_t head) const { return steps_offset + head * entries * sizeof(float); }

  size_t entries;  // of one head in a page
  size_t entry_bytes;
  size_t entries_offset;
  size_t steps_offset;
  size_t pooled_offset;
  size_t end;
};

// A recurrent layer's state is cut into pieces that lie in one page each: first the matrices, in
// runs of `piece_columns` columns, and then the convolution's earlier rows, `piece_channels` wide.
// Of fast weights, each matrix and each gradient is a piece.
struct StatePieces {
  static constexpr size_t piece_columns = 32;
  static constexpr size_t piece_channels = 256;

  struct Kind {
    size_t count;
    size_t bytes;

    size_t pages(size_t page_bytes) const { return ceil_div(count, page_bytes / bytes); }
  };

  explicit StatePieces(const RecurrentShape& shape);

  Kind matrices;
  Kind histories;
};

// All pages have one size and come from one pool. A page holds `page_slots` keys and values of one
// layer, or `held_rows` rows of the residual stream, or part of a recurrent layer's state.
struct PageLayout {
  size_t bytes = 0;
  size_t held_rows = 0;
  size_t state_pages = 0;  // of each recurrent layer

  size_t held_pages_a_block() const { return ceil_div(page_slots, held_rows); }

  // Makes it do for another rank too.
  void cover(const PageLayout& other);
};

PageLayout page_layout(const Graph& graph, Format kv);

// The pages that a block of tokens takes in all layers, at least one.
size_t pages_a_block(const Graph& graph);

// The most pages that one sequence holds on its way to `context` tokens, `chunk` rows at a time.
size_t sequence_pages(const Graph& graph, const PageLayout& layout, size_t context, size_t chunk);

// The most that it holds beside those, while a prompt of `tokens` is read in stages.
size_t staging_pages(const PageLayout& layout, size_t tokens);

// Values that are never alive together share a buffer. Logits have none.
struct ValueBuffers {
  explicit ValueBuffers(const Graph& graph);

  std::vector<size_t> of_node;
  std::vector<size_t> widths;
};

// An upper bound on what a step of `rows` rows needs beside weights and cache.
size_t scratch_bytes(const Graph& graph, size_t rows);

// What all of a process's sizes follow from.
struct Footprint {
  Footprint(const Graph& graph, Format kv);

  // Makes it do for another rank too.
  void cover(const Footprint& other);

  PageLayout layout;
  uint64_t weights;
  uint64_t scratch_of_logits;
  uint64_t scratch_a_row;
};

}  // namespace sluice
