#include "dataflow/device/channel.h"

#include <cstring>

#include "base/random.h"
#include "dataflow/emit/axi.h"

namespace sluice::dataflow {
namespace {

constexpr uint64_t axi_boundary = 4096;

}  // namespace

Channel::AddressPins::AddressPins(const Circuit& circuit, const std::string& prefix)
    : valid(circuit.pin(prefix, "valid")),
      ready(circuit.pin(prefix, "ready")),
      address(circuit.pin<uint64_t>(prefix, "addr")),
      length(circuit.pin(prefix, "len")),
      id(circuit.pin(prefix, "id")) {}

// calloc takes no memory for pages that are never touched, such as most of the cache's.
Channel::Channel(const Circuit& circuit, size_t index, const Manifest& manifest, unsigned stalls)
    : timing_(manifest.timing),
      word_bytes_(manifest.port_bits / 8),
      base_((index << 36) + axi_boundary),
      size_(manifest.channel_bytes),
      stalls_(stalls),
      memory_(static_cast<std::byte*>(std::calloc(size_, 1)), std::free),
      ar_(circuit, channel_prefix(index) + "ar"),
      aw_(circuit, channel_prefix(index) + "aw"),
      rvalid_(circuit.pin(channel_prefix(index), "rvalid")),
      rid_(circuit.pin(channel_prefix(index), "rid")),
      rlast_(circuit.pin(channel_prefix(index), "rlast")),
      wready_(circuit.pin(channel_prefix(index), "wready")),
      bvalid_(circuit.pin(channel_prefix(index), "bvalid")),
      bid_(circuit.pin(channel_prefix(index), "bid")),
      wvalid_(circuit.pin(channel_prefix(index), "wvalid")),
      wlast_(circuit.pin(channel_prefix(index), "wlast")),
      rdata_(&circuit.pin<std::byte>(channel_prefix(index), "rdata")),
      wdata_(&circuit.pin<std::byte>(channel_prefix(index), "wdata")) {
  if (!memory_) throw std::bad_alloc();
  for (const char* input : {"rresp", "bresp", "rvalid", "bvalid", "arready", "awready", "wready"})
    circuit.pin(channel_prefix(index), input) = 0;
}

std::span<std::byte> Channel::bytes(uint64_t address, size_t count) const {
  return within({memory_.get(), size_}, address, count);
}

bool Channel::is_open() { return stalls_ == 0 || random_bits(base_, draws_++) % 100 >= stalls_; }

Channel::Burst Channel::accepted(const AddressPins& pins, uint64_t cycle) const {
  const Burst burst{pins.address - base_, pins.length + size_t{1}, pins.id,
                    cycle + timing_.latency};
  invariant(pins.address % axi_boundary + burst.words * word_bytes_ <= axi_boundary,
            "a burst crosses 4 KiB");
  return burst;
}

void Channel::step_writes(uint64_t cycle) {
  aw_.ready = aw_.valid && is_open();
  if (aw_.ready) writes_.push_back(accepted(aw_, cycle));

  wready_ = wvalid_ && !writes_.empty() && credit_ >= 1 && is_open();
  if (wready_) {
    credit_ -= 1;
    Burst& burst = writes_.front();
    burst.written.insert(burst.written.end(), wdata_, wdata_ + word_bytes_);
    invariant((burst.written.size() == burst.words * word_bytes_) == (wlast_ != 0),
              "a burst ends at the wrong word");
    if (wlast_) {
      burst.due = cycle + timing_.latency;
      answers_.push_back(std::move(burst));
      writes_.pop_front();
    }
  }

  bvalid_ = !answers_.empty() && answers_.front().due <= cycle && is_open();
  if (!bvalid_) return;
  const Burst& burst = answers_.front();
  bid_ = burst.id;
  std::ranges::copy(burst.written, bytes(burst.address, burst.written.size()).begin());
  answers_.pop_front();
}

// The design is always ready for a word or an answer.
void Channel::step_reads(uint64_t cycle) {
  ar_.ready = ar_.valid && owed_words_ < MemoryTiming::queued_words && is_open();
  if (ar_.ready) owed_words_ += reads_.emplace_back(accepted(ar_, cycle)).words;

  rvalid_ = !reads_.empty() && reads_.front().due <= cycle && credit_ >= 1 && is_open();
  if (!rvalid_) return;
  credit_ -= 1;
  --owed_words_;
  Burst& burst = reads_.front();
  std::memcpy(rdata_, bytes(burst.address, word_bytes_).data(), word_bytes_);
  rid_ = burst.id;
  burst.address += word_bytes_;
  rlast_ = --burst.words == 0;
  if (rlast_) reads_.pop_front();
}

bool Channel::step(uint64_t cycle) {
  credit_ = std::min(credit_, 1.0) + timing_.words_a_cycle;
  step_writes(cycle);
  step_reads(cycle);
  return !reads_.empty() || !answers_.empty();
}

}  // namespace sluice::dataflow
