#pragma once

#include "dataflow/device/channel.h"

namespace sluice::dataflow {

// A design's RTL in Verilator, between models of its memory and of its host's bus.
class Simulator final : public Card {
 public:
  Simulator(const std::filesystem::path& folder, const Manifest& manifest,
            const CardSettings& settings);

  void write_register(uint32_t address, uint32_t value) override;
  uint32_t read_register(uint32_t address) override;
  uint64_t base(size_t channel) override { return channels_.at(channel).base(); }
  std::span<std::byte> memory(size_t channel) override {
    return channels_.at(channel).bytes(0, channel_bytes_);
  }
  void send(size_t, uint64_t, size_t) override {}
  void fetch(size_t, uint64_t, size_t) override {}
  bool await() override;

 private:
  void tick();

  uint64_t channel_bytes_;
  uint64_t most_silent_cycles_;
  Circuit circuit_;
  std::deque<Channel> channels_;
  uint64_t cycle_ = 0;
  uint64_t last_traffic_ = 0;
};

}  // namespace sluice::dataflow
