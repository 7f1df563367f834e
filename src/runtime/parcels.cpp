#include "runtime/parcels.h"

namespace sluice {

Parcels::Parcels(const Gather& op, size_t width, const std::vector<BatchRow>& rows)
    : op_(op), whole_row_{0, width}, rows_(rows.size()) {
  for (size_t row = 0; op.by_token && row < rows_; ++row) tokens_.push_back(rows[row].token());
  for (size_t rank = 0; rank < op.shares.size(); ++rank) {
    for (size_t row = 0; row < rows.size(); ++row) {
      starts_.push_back(starts_.back());
      for (const Run& columns : columns_from(rank, row)) starts_.back() += columns.count;
    }
  }
}

std::span<const Run> Parcels::columns_from(size_t rank, size_t row) const {
  if (!op_.by_token) return op_.shares[rank];
  const bool has_token = op_.shares[rank][0].holds(tokens_[row]);
  return {&whole_row_, has_token ? size_t{1} : 0};
}

void Parcels::exchange(Ranks& ranks, float* values) const {
  const auto part = [&](size_t rank) {
    return std::as_writable_bytes(
        std::span(values + starts_[rank * rows_], values + starts_[(rank + 1) * rows_]));
  };
  Ranks::Outgoing outgoing;
  Ranks::Incoming incoming;
  // Each begins with its neighbour, so that they do not all send to one rank first.
  for (size_t step = 1; step < ranks.count(); ++step) {
    const size_t other = (ranks.own() + step) % ranks.count();
    outgoing.push_back({other, part(ranks.own())});
    incoming.push_back({other, part(other)});
  }
  ranks.exchange(outgoing, incoming);
}

}  // namespace sluice
