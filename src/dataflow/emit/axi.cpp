#include "dataflow/emit/axi.h"

#include <fmt/format.h>

namespace sluice::dataflow {
namespace {

constexpr bool in = false;
constexpr bool out = true;

}  // namespace

std::string channel_prefix(size_t channel) { return fmt::format("m_axi_{}_", channel); }

std::vector<Pin> control_pins() {
  return {{"awvalid", 1, in}, {"awready", 1, out}, {"awaddr", 21, in},  {"wvalid", 1, in},
          {"wready", 1, out}, {"wdata", 32, in},   {"bvalid", 1, out},  {"bready", 1, in},
          {"bresp", 2, out},  {"arvalid", 1, in},  {"arready", 1, out}, {"araddr", 21, in},
          {"rvalid", 1, out}, {"rready", 1, in},   {"rdata", 32, out},  {"rresp", 2, out}};
}

std::vector<Pin> reading_pins(size_t port_bits) {
  return {{"arvalid", 1, out}, {"arready", 1, in}, {"araddr", 64, out}, {"arlen", 8, out},
          {"arid", 6, out},    {"arsize", 3, out}, {"arburst", 2, out}, {"rvalid", 1, in},
          {"rready", 1, out},  {"rid", 6, in},     {"rresp", 2, in},    {"rdata", port_bits, in},
          {"rlast", 1, in}};
}

std::vector<Pin> writing_pins(size_t port_bits) {
  return {{"awvalid", 1, out}, {"awready", 1, in},        {"awaddr", 64, out},
          {"awlen", 8, out},   {"awid", 6, out},          {"awsize", 3, out},
          {"awburst", 2, out}, {"wvalid", 1, out},        {"wready", 1, in},
          {"wlast", 1, out},   {"wdata", port_bits, out}, {"wstrb", port_bits / 8, out},
          {"bvalid", 1, in},   {"bready", 1, out},        {"bid", 6, in},
          {"bresp", 2, in}};
}

std::vector<std::pair<std::string, Pin>> all_pins(size_t channels, size_t port_bits) {
  std::vector<std::pair<std::string, Pin>> pins;
  const auto add = [&](std::string_view prefix, const std::vector<Pin>& bundle) {
    for (const Pin& pin : bundle) pins.emplace_back(fmt::format("{}{}", prefix, pin.name), pin);
  };
  add(control_prefix, control_pins());
  for (size_t channel = 0; channel < channels; ++channel) {
    add(channel_prefix(channel), reading_pins(port_bits));
    add(channel_prefix(channel), writing_pins(port_bits));
  }
  return pins;
}

}  // namespace sluice::dataflow
