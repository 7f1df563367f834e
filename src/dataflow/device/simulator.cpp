#include "dataflow/device/simulator.h"

#include "dataflow/emit/axi.h"
#include "dataflow/registers.h"

namespace sluice::dataflow {
namespace {

constexpr size_t reset_cycles = 16;
constexpr size_t cycles_a_poll = 256;

// No kernel works for this long between two trips to memory. At worst, a selector's list takes
// every entry or passage that there may be, while all of them come from the chip.
uint64_t most_silent_cycles(const Manifest& manifest) {
  return (1 << 20) + (manifest.selector ? no_pick : 0);
}

}  // namespace

Simulator::Simulator(const std::filesystem::path& folder, const Manifest& manifest,
                     const CardSettings& settings)
    : channel_bytes_(manifest.channel_bytes),
      most_silent_cycles_(most_silent_cycles(manifest)),
      circuit_(folder, manifest, settings) {
  for (size_t i = 0; i < manifest.channels; ++i)
    channels_.emplace_back(circuit_, i, manifest, settings.stalls);
  for (const char* pin : {"awvalid", "wvalid", "arvalid"}) circuit_.pin(control_prefix, pin) = 0;
  for (const char* pin : {"bready", "rready"}) circuit_.pin(control_prefix, pin) = 1;
  circuit_.pin("", "rst") = 1;
  for (size_t i = 0; i < reset_cycles; ++i) circuit_.tick();
  circuit_.pin("", "rst") = 0;
}

void Simulator::tick() {
  for (Channel& channel : channels_) {
    if (channel.step(cycle_)) last_traffic_ = cycle_;
  }
  circuit_.tick();
  ++cycle_;
}

// The registers answer on the cycle after a request.
void Simulator::write_register(uint32_t address, uint32_t value) {
  if (address == registers::status) last_traffic_ = cycle_;
  circuit_.pin<uint32_t>(control_prefix, "awaddr") = address;
  circuit_.pin<uint32_t>(control_prefix, "wdata") = value;
  for (const uint8_t is_valid : {1, 0}) {
    circuit_.pin(control_prefix, "awvalid") = circuit_.pin(control_prefix, "wvalid") = is_valid;
    tick();
    invariant(circuit_.pin(control_prefix, "bvalid") == is_valid, "a write was not answered");
  }
}

uint32_t Simulator::read_register(uint32_t address) {
  circuit_.pin<uint32_t>(control_prefix, "araddr") = address;
  circuit_.pin(control_prefix, "arvalid") = 1;
  tick();
  invariant(circuit_.pin(control_prefix, "rvalid") == 1, "a read was not answered");
  const uint32_t value = circuit_.pin<uint32_t>(control_prefix, "rdata");
  circuit_.pin(control_prefix, "arvalid") = 0;
  tick();
  return value;
}

bool Simulator::await() {
  for (size_t i = 0; i < cycles_a_poll; ++i) tick();
  return cycle_ - last_traffic_ <= most_silent_cycles_;
}

}  // namespace sluice::dataflow
