#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

// The score and select steps on another device, which keeps the index and sends back only its
// picks. They are those of top_k(): the best first, and the lower of equals. Threads may share one.
namespace sluice {

class Selector {
 public:
  virtual ~Selector() = default;

  // Whether to use it on a memory of so many tokens or passages, for so many queries at once.
  std::function<bool(size_t size, size_t batch)> pays = [](size_t, size_t) { return true; };
};

// For lists of entries, as memory/entry_codes.h has them.
class EntrySelector : public Selector {
 public:
  using ListId = size_t;

  struct Place {
    std::byte* codes;  // with room to the next multiple of 32
    std::byte* step;   // for the upper half of its bits
  };

  struct Search {
    ListId list;
    size_t begin;
    size_t end;
    size_t count;
    std::vector<int8_t> codes;    // of each of the query's vectors
    std::vector<int8_t> weights;  // one for each, if their products are rectified and added
  };

  virtual ListId open_list() = 0;
  virtual void close_list(ListId list) = 0;

  // False if the device is full.
  virtual bool reserve(ListId list, size_t entries) = 0;

  // The caller must write the entry there before its next search of the list.
  virtual Place place(ListId list, size_t entry) = 0;

  // If the places are the device's own memory, which a GPU can write to directly: all of it.
  virtual std::vector<std::span<std::byte>> peer_windows() = 0;

  virtual std::vector<std::vector<uint32_t>> best(std::span<const Search> searches) = 0;
};

// For sums of impacts, as BM25 has them. A passage without any of the terms is never picked.
class PassageSelector : public Selector {
 public:
  struct Term {
    uint64_t id;                         // never the same for other impacts
    std::span<const uint32_t> passages;  // rising; none if there is an impact for every one
    std::span<const uint32_t> impacts;
    uint64_t repeats;
  };

  virtual size_t most_picks() const = 0;
  virtual std::vector<uint32_t> best(std::span<const Term> terms, size_t passages,
                                     size_t count) = 0;
};

}  // namespace sluice
