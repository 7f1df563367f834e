#pragma once

#include <span>

#include "graph/graph.h"

// What a Pick means, for every device that runs one.
namespace sluice {

// Whether a row in this slot has more entries than the budget covers.
bool must_pick(const Pick& op, const IndexShape& index, size_t slot);

// How many vectors meet each entry of an index head, for a row with `query_width` values.
size_t vector_count(const Pick& op, const IndexShape& index, size_t query_width);

// Those vectors, from one index head's part of the queries.
std::vector<float> query_vectors(const Pick& op, const IndexShape& index,
                                 std::span<const float> given);

// Adds the entries that are always kept, of so many in all, and sorts them.
std::vector<uint32_t> with_kept(const Pick& op, std::vector<uint32_t> picked, size_t entries);

}  // namespace sluice
