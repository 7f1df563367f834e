#pragma once

#include <span>
#include <vector>

namespace sluice {

// Raise it when the same attention would select other blocks, so that stored results stop counting.
constexpr size_t selection_version = 1;

// The attention that a prompt's last rows pay to each block of a drop layer. A block's mass is the
// largest share that any head of any row gives it, since the one head that has found the answer
// would be lost in a sum. It is at least half of a neighbour's, where the answer may go on.
class BlockMasses {
 public:
  BlockMasses(size_t heads, size_t blocks) : heads_(heads), peaks_(blocks) {}

  // Takes so many rows from the front of what Executor::attention_shares() gave.
  void add(size_t rows, std::span<const float>& shares);

  // For each droppable block, the share of their mass that is ranked ahead of it, and for the
  // others zero. A block survives if that is at most --keep-mass.
  std::vector<double> mass_ahead(const std::vector<bool>& droppable) const;

 private:
  size_t heads_;
  std::vector<float> peaks_;
};

}  // namespace sluice
