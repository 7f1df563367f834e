#pragma once

#include <deque>
#include <span>

#include "dataflow/device/circuit.h"

namespace sluice::dataflow {

// One channel of external memory, behind the circuit's AXI4 master. It answers in order. A write
// takes effect only when it is answered, so a design that reads too early gets old data.
class Channel {
 public:
  Channel(const Circuit& circuit, size_t index, const Manifest& manifest, unsigned stalls);

  uint64_t base() const { return base_; }
  std::span<std::byte> bytes(uint64_t address, size_t count) const;

  // Sets the inputs for the next edge. Returns whether it has work.
  bool step(uint64_t cycle);

 private:
  struct Burst {
    uint64_t address;
    size_t words;
    uint8_t id;
    uint64_t due;  // the cycle from which it may be answered
    std::vector<std::byte> written;
  };

  struct AddressPins {
    AddressPins(const Circuit& circuit, const std::string& prefix);

    const uint8_t& valid;
    uint8_t& ready;
    const uint64_t& address;
    const uint8_t& length;
    const uint8_t& id;
  };

  bool is_open();
  Burst accepted(const AddressPins& pins, uint64_t cycle) const;
  void step_writes(uint64_t cycle);
  void step_reads(uint64_t cycle);

  const MemoryTiming timing_;
  const size_t word_bytes_;
  const uint64_t base_;
  const uint64_t size_;
  const unsigned stalls_;
  std::unique_ptr<std::byte, void (*)(void*)> memory_;

  AddressPins ar_, aw_;
  uint8_t &rvalid_, &rid_, &rlast_, &wready_, &bvalid_, &bid_;
  const uint8_t &wvalid_, &wlast_;
  std::byte* rdata_;
  const std::byte* wdata_;

  std::deque<Burst> reads_;
  std::deque<Burst> writes_;   // that wait for their words
  std::deque<Burst> answers_;  // to writes
  size_t owed_words_ = 0;
  double credit_ = 0;  // words that it may move
  uint64_t draws_ = 0;
};

}  // namespace sluice::dataflow
