#pragma once

#include "dataflow/device/card.h"
#include "dataflow/launch.h"

namespace sluice::dataflow {

// What a host does with any design, on any card. It first loads the weights, if there are any.
class Driver {
 public:
  Driver(const std::filesystem::path& folder, const Manifest& manifest,
         const CardSettings& settings);

  Card& card() { return *card_; }

  // Both move `words` tokens, from the word `offset` past the tensor's base.
  void write(const Placement& place, size_t offset, size_t words, std::span<const std::byte> from);
  void read(const Placement& place, size_t offset, size_t words, std::span<std::byte> into) const;

  void set_page(size_t layer, size_t entry, uint32_t page);

  // Returns its cycles, and tells `on_cycles`, if any, of them as they pass.
  uint64_t launch(const Launch& launch, const std::function<void(uint64_t)>& on_cycles);

 private:
  std::span<std::byte> bytes(size_t channel, uint64_t address, size_t count) const;
  uint64_t cycles();

  size_t port_bits_;
  std::shared_ptr<std::atomic<uint64_t>> total_cycles_;
  std::unique_ptr<Card> card_;
};

}  // namespace sluice::dataflow
