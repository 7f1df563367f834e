#pragma once

#include <string>
#include <vector>

// The pins of a design's top level, beside `clk` and `rst`.
namespace sluice::dataflow {

struct Pin {
  std::string_view name;
  size_t bits;
  bool is_output;
};

constexpr std::string_view control_prefix = "s_axi_control_";
std::string channel_prefix(size_t channel);

std::vector<Pin> control_pins();
std::vector<Pin> reading_pins(size_t port_bits);
std::vector<Pin> writing_pins(size_t port_bits);

// With their whole names.
std::vector<std::pair<std::string, Pin>> all_pins(size_t channels, size_t port_bits);

}  // namespace sluice::dataflow
