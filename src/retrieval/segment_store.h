#pragma once

#include <deque>

#include "memory/entries.h"

namespace sluice {

// One request's memories of segments, the oldest first. With a selector, that has their keys too.
class SegmentStore {
 public:
  struct Recalled {
    std::vector<uint32_t> memories;  // the best first
    std::vector<double> scores;
  };

  SegmentStore(size_t key_width, bool in_floats, size_t capacity, EntrySelector* selector)
      : keys_(key_width, in_floats),
        capacity_(capacity),
        selector_(selector),
        list_(selector ? selector->open_list() : 0) {}
  SegmentStore(const SegmentStore&) = delete;
  SegmentStore& operator=(const SegmentStore&) = delete;
  ~SegmentStore() {
    if (selector_) selector_->close_list(list_);
  }

  void add(std::span<const float> key, std::vector<float> embedding);
  Recalled best(std::span<const float> query, size_t count) const;

  size_t size() const { return embeddings_.size(); }
  size_t key_bytes() const { return keys_.bytes(); }
  const std::vector<float>& embedding(size_t memory) const { return embeddings_[memory]; }

 private:
  VectorIndex keys_;
  std::deque<std::vector<float>> embeddings_;
  size_t capacity_;
  size_t dropped_ = 0;
  EntrySelector* selector_;
  EntrySelector::ListId list_;
};

}  // namespace sluice
