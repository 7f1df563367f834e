#include "retrieval/segment_store.h"

#include "base/error.h"
#include "memory/select.h"

namespace sluice {

void SegmentStore::add(std::span<const float> key, std::vector<float> embedding) {
  keys_.add(key);
  embeddings_.push_back(std::move(embedding));
  if (selector_) {
    if (!selector_->reserve(list_, dropped_ + size()))
      fail("The memories do not fit on the board. Leave out --offload.");
    keys_.write(size() - 1, selector_->place(list_, dropped_ + size() - 1));
  }
  if (size() <= capacity_) return;
  embeddings_.pop_front();
  keys_.drop_oldest();
  ++dropped_;
}

SegmentStore::Recalled SegmentStore::best(std::span<const float> query, size_t count) const {
  Recalled recalled;
  if (!selector_) {
    const std::vector<double> scores = keys_.scores(query);
    recalled.memories = top_k(scores, count);
    for (const uint32_t memory : recalled.memories) recalled.scores.push_back(scores[memory]);
    return recalled;
  }
  EntrySelector::Search search{list_, dropped_, dropped_ + size(), std::min(count, size()),
                               std::vector<int8_t>(query.size())};
  encode_entry(query, Rounding::nearest, search.codes.data());
  recalled.memories = selector_->best({&search, 1})[0];
  for (uint32_t& memory : recalled.memories) memory -= dropped_;
  recalled.scores = keys_.scores(query, recalled.memories);
  return recalled;
}

}  // namespace sluice
