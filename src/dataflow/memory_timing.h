#pragma once

#include <cstddef>

namespace sluice::dataflow {

// How a channel of external memory is taken to behave, both in predictions and around the RTL.
struct MemoryTiming {
  static constexpr double sustained_share = 0.8;  // of its peak
  static constexpr size_t queued_words = 256;     // that it may owe

  MemoryTiming() = default;
  MemoryTiming(double peak_bytes_a_second, size_t port_bits, double clock)
      : words_a_cycle(sustained_share * peak_bytes_a_second / (port_bits / 8.0) / clock),
        latency(clock > 250e6 ? static_cast<size_t>(clock / 2.5e6) : 100) {}

  double words_a_cycle = 1;  // read and written together; a port reads and writes at most one each
  size_t latency = 100;      // cycles, and never less than 400 ns
};

}  // namespace sluice::dataflow
