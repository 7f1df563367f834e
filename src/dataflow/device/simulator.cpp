#include "dataflow/device/simulator.h"

#include "dataflow/emit/axi.h"
#include "dataflow/emit/packing.h"
#include "dataflow/registers.h"
#include "dataflow/stripes.h"

namespace sluice::dataflow {
namespace {

constexpr size_t reset_cycles = 16;
constexpr size_t cycles_a_poll = 256;

// No kernel works for this long between two trips to memory.
constexpr uint64_t most_silent_cycles = 1 << 20;

}  // namespace

Simulator::Simulator(const std::filesystem::path& folder, const Manifest& manifest,
                     const SimulatorSettings& settings)
    : port_bits_(manifest.port_bits), circuit_(folder, manifest, settings) {
  for (size_t i = 0; i < manifest.channels; ++i)
    channels_.emplace_back(circuit_, i, manifest, settings.stalls);
  const std::filesystem::path weights = folder / weights_file;
  const auto place = [&](size_t channel, uint64_t address, std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, channels_[channel].bytes(address, bytes.size()).begin());
  };
  if (read_images(weights, manifest.channels, manifest.image_bytes, place) != manifest.image_hash)
    fail("{} is damaged, or is not this design's. Compile the design again.", weights.string());

  for (const char* pin : {"awvalid", "wvalid", "arvalid"}) circuit_.pin(control_prefix, pin) = 0;
  for (const char* pin : {"bready", "rready"}) circuit_.pin(control_prefix, pin) = 1;
  circuit_.pin("", "rst") = 1;
  for (size_t i = 0; i < reset_cycles; ++i) circuit_.tick();
  circuit_.pin("", "rst") = 0;
  if (read_register(registers::id) != manifest.identity)
    fail("The RTL in {} is not its manifest's. Compile the design again.", folder.string());
  for (uint32_t i = 0; i < channels_.size(); ++i) {
    write_register(registers::base(i), static_cast<uint32_t>(channels_[i].base()));
    write_register(registers::base(i) + 4, channels_[i].base() >> 32);
  }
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

void Simulator::write(const Placement& place, size_t offset, size_t words,
                      std::span<const std::byte> from) {
  for_each_stripe(place, port_bits_, offset, words, from,
                  [&](size_t channel, uint64_t address, std::span<const std::byte> part) {
                    std::ranges::copy(part,
                                      channels_.at(channel).bytes(address, part.size()).begin());
                  });
}

void Simulator::read(const Placement& place, size_t offset, size_t words,
                     std::span<std::byte> into) const {
  for_each_stripe(place, port_bits_, offset, words, into,
                  [&](size_t channel, uint64_t address, std::span<std::byte> part) {
                    std::ranges::copy(channels_.at(channel).bytes(address, part.size()),
                                      part.begin());
                  });
}

void Simulator::set_page(size_t layer, size_t entry, uint32_t page) {
  write_register(registers::page(layer, entry), page);
}

uint64_t Simulator::launch(const Launch& launch, const std::function<void(uint64_t)>& on_cycles) {
  write_register(registers::layers, launch.layers);
  write_register(registers::rows, launch.rows);
  write_register(registers::logit_rows, launch.logit_rows);
  write_register(registers::first_slot, launch.first_slot);
  write_register(registers::status, registers::busy);
  const uint64_t start = last_traffic_ = cycle_;
  while (read_register(registers::status) & registers::busy) {
    for (size_t i = 0; i < cycles_a_poll; ++i) tick();
    if (cycle_ - last_traffic_ > most_silent_cycles) {
      fail(
          "The design has deadlocked, after {} cycles. If its RTL has been changed, compile it "
          "again.",
          with_commas(last_traffic_ - start));
    }
    on_cycles(cycle_ - start);
  }
  invariant((read_register(registers::status) & registers::fault) == 0, "a channel has failed");
  const uint64_t low = read_register(registers::cycles);
  return uint64_t{read_register(registers::cycles + 4)} << 32 | low;
}

}  // namespace sluice::dataflow
