#include "memory/picking.h"

#include <algorithm>

namespace sluice {

bool must_pick(const Pick& op, const IndexShape& index, size_t slot) {
  return slot / index.entry_slots >=
         (op.threshold ? op.first_kept + op.last_kept : op.budget / index.entry_slots);
}

size_t vector_count(const Pick& op, const IndexShape& index, size_t query_width) {
  return (op.scorer == Pick::Scorer::bound ? 2 : 1) * query_width / index.heads / index.width;
}

std::vector<float> query_vectors(const Pick& op, const IndexShape& index,
                                 std::span<const float> given) {
  if (op.scorer != Pick::Scorer::bound) return {given.begin(), given.end()};
  // A negative value meets the least key, and a positive one the greatest.
  std::vector<float> values(2 * given.size());
  const size_t dim = index.width / 2;
  for (size_t v = 0; v < given.size() / dim; ++v) {
    for (size_t i = 0; i < dim; ++i) {
      values[v * index.width + i] = std::max(-given[v * dim + i], 0.0f);
      values[v * index.width + dim + i] = std::max(given[v * dim + i], 0.0f);
    }
  }
  return values;
}

std::vector<uint32_t> with_kept(const Pick& op, std::vector<uint32_t> picked, size_t entries) {
  for (uint32_t entry = 0; entry < op.first_kept; ++entry) picked.push_back(entry);
  for (size_t entry = entries - op.last_kept; entry < entries; ++entry) picked.push_back(entry);
  std::ranges::sort(picked);
  return picked;
}

}  // namespace sluice
