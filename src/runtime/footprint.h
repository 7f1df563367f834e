#pragma once

#include <vector>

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

// All pages have one size and come from one pool. A page holds `page_slots` keys and values of one
// layer, or `held_rows` rows of the residual stream.
struct PageLayout {
  PageLayout(const Graph& graph, Format kv);

  size_t bytes;
  size_t held_rows;
};

// The most pages that one sequence holds on its way to `context` tokens, `chunk` rows at a time.
size_t sequence_pages(const Graph& graph, size_t context, size_t chunk);

// Values that are never alive together share a buffer. Logits have none.
struct ValueBuffers {
  explicit ValueBuffers(const Graph& graph);

  std::vector<size_t> of_node;
  std::vector<size_t> widths;
};

// An upper bound on what a step of `rows` rows needs beside weights and cache.
size_t scratch_bytes(const Graph& graph, size_t rows);

}  // namespace sluice
