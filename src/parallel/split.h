#pragma once

#include "graph/runs.h"

// Which part of a row each rank has. Rank 0 never has less than another.
namespace sluice::parallel {

// For each rank. Two ranks may have the same columns.
using Split = std::vector<Runs>;

Split whole(size_t width, size_t ranks);
bool is_whole(const Split& split, size_t width);

// In whole panels of a matrix, if there are enough. With fewer columns than ranks, it is whole.
Split even(size_t width, size_t ranks);

Split joined(const Split& a, const Split& b);
inline bool covers(const Split& outer, const Split& inner) { return joined(outer, inner) == outer; }

// The runs of `unit` columns that it touches, as runs of `new_unit` from `offset` on.
Split rescaled(const Split& split, size_t unit, size_t new_unit, size_t offset = 0);

// Of heads that each serve a group of members, as a KV head serves query heads.
struct HeadSplit {
  // With `tiled`, members take heads 0, 1, 0, 1, and not 0, 0, 1, 1.
  HeadSplit(size_t head_count, size_t member_count, size_t ranks, bool tiled = false);

  Split heads;  // one run each; they repeat where ranks outnumber them
  Split members;
};

}  // namespace sluice::parallel
