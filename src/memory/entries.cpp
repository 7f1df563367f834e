#include "memory/entries.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace sluice {

float encode_entry(std::span<const float> values, Rounding rounding, int8_t* codes) {
  float top = 0;
  for (const float value : values) top = std::max(top, entry_magnitude(value));
  const float step = entry_step(top);
  for (const float value : values) *codes++ = entry_code(value, step, rounding);
  return step;
}

void VectorIndex::add(std::span<const float> values) {
  if (in_floats_) {
    values_.insert(values_.end(), values.begin(), values.end());
    steps_.push_back(1);
    return;
  }
  std::vector<int8_t> codes(values.size());
  add(codes, encode_entry(values, Rounding::nearest, codes.data()));
}

void VectorIndex::add(std::span<const int8_t> codes, float step) {
  invariant(!in_floats_ && codes.size() == width_, "an entry does not suit its index");
  codes_.insert(codes_.end(), codes.begin(), codes.end());
  steps_.push_back(step);
}

void VectorIndex::drop_oldest() {
  values_.erase(values_.begin(), values_.begin() + (in_floats_ ? width_ : 0));
  codes_.erase(codes_.begin(), codes_.begin() + (in_floats_ ? 0 : width_));
  steps_.erase(steps_.begin());
}

std::vector<double> VectorIndex::scores(std::span<const float> query) const {
  std::vector<uint32_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  return scores(query, all);
}

std::vector<double> VectorIndex::scores(std::span<const float> query,
                                        std::span<const uint32_t> entries) const {
  invariant(query.size() == width_, "a query does not suit its index");
  std::vector<int8_t> codes(width_);
  const double step = encode_entry(query, Rounding::nearest, codes.data());
  std::vector<double> all(entries.size());
  std::ranges::transform(entries, all.begin(), [&](size_t i) {
    return in_floats_ ? std::inner_product(query.begin(), query.end(), &values_[i * width_], 0.0)
                      : step * steps_[i] *
                            std::inner_product(codes.begin(), codes.end(), &codes_[i * width_], 0);
  });
  return all;
}

void VectorIndex::write(size_t entry, const EntrySelector::Place& place) const {
  const uint16_t upper_half = std::bit_cast<uint32_t>(steps_.at(entry)) >> 16;
  std::memcpy(place.codes, &codes_.at(entry * width_), width_);
  std::memcpy(place.step, &upper_half, sizeof upper_half);
}

}  // namespace sluice
