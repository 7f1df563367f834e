#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/entry_codes.h"
#include "memory/selector.h"

namespace sluice {

// Writes a code within ±127 for each value, and returns their step.
float encode_entry(std::span<const float> values, Rounding rounding, int8_t* codes);

// Vectors of one width, which are scored by their inner product with a query.
class VectorIndex {
 public:
  VectorIndex(size_t width, bool in_floats) : width_(width), in_floats_(in_floats) {}

  void add(std::span<const float> values);
  void add(std::span<const int8_t> codes, float step);
  void drop_oldest();

  size_t size() const { return steps_.size(); }
  size_t bytes() const { return codes_.size() + sizeof(float) * values_.size(); }
  std::vector<double> scores(std::span<const float> query) const;
  std::vector<double> scores(std::span<const float> query, std::span<const uint32_t> entries) const;

  // Of 8-bit entries.
  void write(size_t entry, const EntrySelector::Place& place) const;

 private:
  size_t width_;
  bool in_floats_;
  std::vector<float> values_;  // one of these two is empty
  std::vector<int8_t> codes_;
  std::vector<float> steps_;
};

}  // namespace sluice
