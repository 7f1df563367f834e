#include "dataflow/device/driver.h"

#include "dataflow/emit/packing.h"
#include "dataflow/registers.h"
#include "dataflow/stripes.h"

namespace sluice::dataflow {

Driver::Driver(const std::filesystem::path& folder, const Manifest& manifest,
               const CardSettings& settings)
    : port_bits_(manifest.port_bits),
      total_cycles_(settings.cycles),
      card_(open_card(folder, manifest, settings)) {
  const std::filesystem::path weights = folder / weights_file;
  const auto place = [&](size_t channel, uint64_t address, std::span<const std::byte> piece) {
    std::ranges::copy(piece, bytes(channel, address, piece.size()).begin());
    card_->send(channel, address, piece.size());
  };
  if (!manifest.selector &&
      read_images(weights, manifest.channels, manifest.image_bytes, place) != manifest.image_hash)
    fail("{} is damaged, or is not this design's. Compile the design again.", weights.string());
  if (card_->read_register(registers::id) != manifest.identity)
    fail("The RTL in {} is not its manifest's. Compile the design again.", folder.string());
  for (uint32_t i = 0; i < manifest.channels; ++i) {
    card_->write_register(registers::base(i), static_cast<uint32_t>(card_->base(i)));
    card_->write_register(registers::base(i) + 4, card_->base(i) >> 32);
  }
}

std::span<std::byte> Driver::bytes(size_t channel, uint64_t address, size_t count) const {
  return within(card_->memory(channel), address, count);
}

void Driver::write(const Placement& place, size_t offset, size_t words,
                   std::span<const std::byte> from) {
  for_each_stripe(place, port_bits_, offset, words, from,
                  [&](size_t channel, uint64_t address, std::span<const std::byte> part) {
                    std::ranges::copy(part, bytes(channel, address, part.size()).begin());
                  });
  for (size_t i = 0; i < place.channels; ++i)
    card_->send(place.first_channel + i, (place.base + offset) * port_bits_ / 8,
                words * port_bits_ / 8);
}

void Driver::read(const Placement& place, size_t offset, size_t words,
                  std::span<std::byte> into) const {
  for (size_t i = 0; i < place.channels; ++i)
    card_->fetch(place.first_channel + i, (place.base + offset) * port_bits_ / 8,
                 words * port_bits_ / 8);
  for_each_stripe(place, port_bits_, offset, words, into,
                  [&](size_t channel, uint64_t address, std::span<std::byte> part) {
                    std::ranges::copy(bytes(channel, address, part.size()), part.begin());
                  });
}

void Driver::set_page(size_t layer, size_t entry, uint32_t page) {
  card_->write_register(registers::page(layer, entry), page);
}

uint64_t Driver::cycles() {
  const uint64_t low = card_->read_register(registers::cycles);
  return uint64_t{card_->read_register(registers::cycles + 4)} << 32 | low;
}

uint64_t Driver::launch(const Launch& launch, const std::function<void(uint64_t)>& on_cycles) {
  card_->write_register(registers::layers, launch.layers);
  card_->write_register(registers::rows, launch.rows);
  card_->write_register(registers::logit_rows, launch.logit_rows);
  card_->write_register(registers::first_slot, launch.first_slot);
  card_->write_register(registers::status, registers::busy);
  while (card_->read_register(registers::status) & registers::busy) {
    if (!card_->await()) {
      fail(
          "The design has deadlocked, after {} cycles. If its RTL has been changed, compile it "
          "again.",
          with_commas(cycles()));
    }
    if (on_cycles) on_cycles(cycles());
  }
  if (card_->read_register(registers::status) & registers::fault)
    fail("The board's memory answered with an error. Check that channel N is linked to bank N.");
  const uint64_t spent = cycles();
  if (total_cycles_) *total_cycles_ += spent;
  return spent;
}

}  // namespace sluice::dataflow
