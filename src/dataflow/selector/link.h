#pragma once

#include <mutex>

#include "dataflow/device/driver.h"

namespace sluice::dataflow {

// One token of a launch's program. The selector's registers.md describes it.
struct Order {
  static constexpr uint32_t inside = 1;  // it reads no external memory
  static constexpr uint32_t keeps = 2;
  static constexpr uint32_t special = 4;
  static constexpr uint32_t ends = 8;

  uint32_t address = 0;
  uint32_t tokens = 1;
  uint32_t first = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t repeats = 0;
  uint32_t flags = inside | ends;
  uint32_t unused = 0;
};

// What both kinds of selector do with their board.
class SelectorLink {
 public:
  SelectorLink(const std::filesystem::path& folder, const Manifest& manifest,
               const CardSettings& settings)
      : shape(manifest.selector.value()), driver_(folder, manifest, settings) {}

  Card& card() { return driver_.card(); }
  std::byte* token(size_t lane, size_t address) {
    return &card().memory(lane)[address * token_bytes];
  }

  // For the first so many lanes.
  void send(size_t address, size_t tokens, size_t lanes);

  // An order that reads a run of the index, of which the chip has the first `kept` tokens as they
  // are now. It keeps more if it can.
  Order reading(size_t address, size_t tokens, size_t& kept) const;

  // Returns each search's picks, the best first and up to its count.
  std::vector<std::vector<uint32_t>> run(std::span<const Order> orders,
                                         std::span<const size_t> counts);

  const SelectorShape shape;
  std::mutex mutex;

 private:
  Driver driver_;
};

}  // namespace sluice::dataflow
