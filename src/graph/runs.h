#pragma once

#include <cstddef>
#include <vector>

namespace sluice {

// Neighbouring columns of a value, or rows of a weight.
struct Run {
  size_t first = 0;
  size_t count = 0;

  size_t end() const { return first + count; }
  bool holds(size_t index) const { return index >= first && index < end(); }
  bool operator==(const Run&) const = default;
};

// Rising, and apart.
using Runs = std::vector<Run>;

inline size_t size_of(const Runs& runs) {
  size_t size = 0;
  for (const Run& run : runs) size += run.count;
  return size;
}

}  // namespace sluice
