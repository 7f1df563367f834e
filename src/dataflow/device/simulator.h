#pragma once

#include "dataflow/device/channel.h"
#include "dataflow/launch.h"

namespace sluice::dataflow {

// A simulated board with a design and its weights on it, as the host sees it.
class Simulator {
 public:
  Simulator(const std::filesystem::path& folder, const Manifest& manifest,
            const SimulatorSettings& settings);

  // Both move `words` tokens, from the word `offset` past the tensor's base.
  void write(const Placement& place, size_t offset, size_t words, std::span<const std::byte> from);
  void read(const Placement& place, size_t offset, size_t words, std::span<std::byte> into) const;

  void set_page(size_t layer, size_t entry, uint32_t page);

  // Returns its cycles, and tells `on_cycles` of them as they pass.
  uint64_t launch(const Launch& launch, const std::function<void(uint64_t)>& on_cycles);

 private:
  void tick();
  void write_register(uint32_t address, uint32_t value);
  uint32_t read_register(uint32_t address);

  size_t port_bits_;
  Circuit circuit_;
  std::deque<Channel> channels_;
  uint64_t cycle_ = 0;
  uint64_t last_traffic_ = 0;
};

}  // namespace sluice::dataflow
