#pragma once

#include <bit>
#include <cstring>
#include <numeric>

#include "base/sizes.h"
#include "memory/select.h"
#include "memory/selector.h"

namespace sluice {

// The formulas of docs/memory.md in doubles, and the CPU's top_k().
class PlainSelector final : public EntrySelector {
 public:
  static constexpr size_t list_entries = 4096;

  PlainSelector(size_t width, size_t most_lists, bool is_peer = false)
      : width_(width),
        stride_(round_up(width, 32) + 4),
        is_peer_(is_peer),
        holds_room_(most_lists),
        bytes_(most_lists * list_entries * stride_) {}

  ListId open_list() override {
    rooms_.push_back(SIZE_MAX);
    return rooms_.size() - 1;
  }

  void close_list(ListId list) override {
    if (rooms_[list] != SIZE_MAX) holds_room_[rooms_[list]] = 0;
  }

  bool reserve(ListId list, size_t entries) override {
    if (rooms_[list] == SIZE_MAX) {
      const auto free = std::ranges::find(holds_room_, 0);
      if (free == holds_room_.end()) return false;
      *free = 1;
      rooms_[list] = free - holds_room_.begin();
    }
    return entries <= list_entries;
  }

  Place place(ListId list, size_t entry) override {
    ++placed;
    return at(list, entry);
  }

  std::vector<std::span<std::byte>> peer_windows() override {
    return std::vector<std::span<std::byte>>(is_peer_ ? 1 : 0, bytes_);
  }

  std::vector<std::vector<uint32_t>> best(std::span<const Search> searches) override {
    std::vector<std::vector<uint32_t>> all;
    for (const Search& search : searches) {
      std::vector<double> scores;
      for (size_t entry = search.begin; entry < search.end; ++entry)
        scores.push_back(score(search, at(search.list, entry)));
      for (uint32_t& index : all.emplace_back(top_k(scores, search.count))) index += search.begin;
    }
    return all;
  }

  size_t placed = 0;

 private:
  Place at(ListId list, size_t entry) {
    std::byte* codes = &bytes_.at((rooms_[list] * list_entries + entry) * stride_);
    return {codes, codes + stride_ - 4};
  }

  double score(const Search& search, const Place& place) const {
    uint16_t step = 0;
    std::memcpy(&step, place.step, sizeof step);
    const auto* codes = reinterpret_cast<const int8_t*>(place.codes);
    double reduced = search.weights.empty() ? -INFINITY : 0;
    for (size_t v = 0; v < search.codes.size() / width_; ++v) {
      const double product =
          std::inner_product(codes, codes + width_, &search.codes[v * width_], 0);
      reduced = search.weights.empty() ? std::max(reduced, product)
                                       : reduced + search.weights[v] * std::max(product, 0.0);
    }
    return reduced * std::bit_cast<float>(uint32_t{step} << 16);
  }

  size_t width_;
  size_t stride_;
  bool is_peer_;
  std::vector<size_t> rooms_;  // of each list
  std::vector<int> holds_room_;
  std::vector<std::byte> bytes_;
};

}  // namespace sluice
