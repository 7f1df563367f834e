// Compiled, never run on a board. This file alone is the module libsluice_xrt.

#include <experimental/xrt_ip.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>

#include <chrono>
#include <thread>

#include "dataflow/device/card.h"
#include "dataflow/registers.h"

namespace sluice::dataflow {
namespace {

using Clock = std::chrono::steady_clock;

// Far more than the longest launch of any design that fits a board.
constexpr std::chrono::seconds patience{120};

// Channel i must be linked to memory bank i.
class XrtCard final : public Card {
 public:
  XrtCard(const char* xclbin, size_t channels, uint64_t channel_bytes, bool is_peer)
      : device_(0),
        kernel_(device_, device_.load_xclbin(std::string(xclbin)), "sluice_top"),
        is_peer_(is_peer) {
    for (uint32_t bank = 0; bank < channels; ++bank) {
      buffers_.emplace_back(device_, channel_bytes,
                            is_peer ? xrt::bo::flags::p2p : xrt::bo::flags::normal, bank);
      memories_.emplace_back(buffers_.back().map<std::byte*>(), channel_bytes);
    }
  }

  void write_register(uint32_t address, uint32_t value) override {
    if (address == registers::status) {
      started_ = Clock::now();
      // Writes to the board's own memory may still wait in the processor's buffers.
      std::atomic_thread_fence(std::memory_order_seq_cst);
    }
    kernel_.write_register(address, value);
  }

  uint32_t read_register(uint32_t address) override { return kernel_.read_register(address); }
  uint64_t base(size_t channel) override { return buffers_.at(channel).address(); }
  std::span<std::byte> memory(size_t channel) override { return memories_.at(channel); }

  // A peer's buffer is the board's own memory, and has no copy on the host.
  void send(size_t channel, uint64_t address, size_t bytes) override {
    if (!is_peer_) buffers_.at(channel).sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes, address);
  }
  void fetch(size_t channel, uint64_t address, size_t bytes) override {
    if (!is_peer_) buffers_.at(channel).sync(XCL_BO_SYNC_BO_FROM_DEVICE, bytes, address);
  }

  bool await() override {
    std::this_thread::yield();
    return Clock::now() - started_ < patience;
  }

 private:
  xrt::device device_;
  xrt::ip kernel_;
  bool is_peer_;
  std::vector<xrt::bo> buffers_;
  std::vector<std::span<std::byte>> memories_;
  Clock::time_point started_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] OpenXrtCard sluice_open_xrt_card;

Card* sluice_open_xrt_card(const char* xclbin, size_t channels, uint64_t channel_bytes,
                           bool is_peer) {
  return new XrtCard(xclbin, channels, channel_bytes, is_peer);
}

}  // namespace sluice::dataflow
