#pragma once

#include "dataflow/device/card.h"

namespace sluice::dataflow {

// A design's RTL, built by Verilator and loaded into this process. Its registers and memories start
// at random.
class Circuit {
 public:
  Circuit(const std::filesystem::path& folder, const Manifest& manifest,
          const CardSettings& settings);

  // Verilator keeps a pin in the least unsigned type that holds it, or as an array of 32 bits.
  template <class Bits = uint8_t>
  Bits& pin(std::string_view prefix, std::string_view name) const {
    return *static_cast<Bits*>(find_pin(std::string(prefix).append(name)));
  }

  // One rising edge, with the inputs as they stand.
  void tick() { tick_(model_.get()); }

 private:
  void* find_pin(const std::string& name) const;

  std::shared_ptr<void> library_;
  std::shared_ptr<void> model_;
  void (*tick_)(void*);
};

}  // namespace sluice::dataflow
