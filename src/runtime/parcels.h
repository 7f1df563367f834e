#pragma once

#include "runtime/demand.h"
#include "runtime/ranks.h"

namespace sluice {

// Where a Gather's values lie while they travel: rank after rank, and for each row after row.
class Parcels {
 public:
  Parcels(const Gather& op, size_t width, const std::vector<BatchRow>& rows);

  size_t values() const { return starts_.back(); }

  // Where a rank's input goes, for one of the rows. It is empty if another has the row's token.
  Run place(size_t rank, size_t row) const {
    const size_t index = rank * rows_ + row;
    return {starts_[index], starts_[index + 1] - starts_[index]};
  }

  // Calls take(start, columns) for each piece of a row of the output.
  template <class Take>
  void each_piece(size_t row, const Take& take) const {
    for (size_t rank = 0; rank < op_.shares.size(); ++rank) {
      size_t start = place(rank, row).first;
      for (const Run& columns : columns_from(rank, row)) {
        take(start, columns);
        start += columns.count;
      }
    }
  }

  // Sends this rank's part of `values` to every other, and receives the rest.
  void exchange(Ranks& ranks, float* values) const;

 private:
  std::span<const Run> columns_from(size_t rank, size_t row) const;

  const Gather& op_;
  Run whole_row_;
  size_t rows_;
  std::vector<size_t> tokens_;
  std::vector<size_t> starts_ = {0};
};

}  // namespace sluice
