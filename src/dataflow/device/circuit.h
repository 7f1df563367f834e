#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "dataflow/manifest.h"

namespace sluice::dataflow {

struct SimulatorSettings {
  std::filesystem::path cache;  // where built simulators are kept; empty for nowhere
  size_t threads = 1;           // for the build
  unsigned stalls = 0;          // the percentage of time for which each stream is shut, at random
  std::function<void(std::string_view)> on_note;
  std::function<void(uint64_t cycles, uint64_t expected)> on_work;
};

// A design's RTL, built by Verilator and loaded into this process. Its registers and memories start
// at random.
class Circuit {
 public:
  Circuit(const std::filesystem::path& folder, const Manifest& manifest,
          const SimulatorSettings& settings);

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
