#pragma once

#include "dataflow/arithmetic.h"
#include "dataflow/design.h"

// The modules of rtl/ that a design is made of, with their parameters.
namespace sluice::dataflow {

// A bit for each layer.
using LayerMask = std::vector<bool>;
// Of 32 bits each, the first lowest.
using Numbers = std::vector<int64_t>;
using Parameter = std::variant<uint64_t, Ram, Curve, LayerMask, Numbers>;

struct Module {
  std::string type;
  std::string name;
  std::vector<std::pair<std::string_view, Parameter>> parameters;

  template <class Value = uint64_t>
  const Value& get(std::string_view parameter) const {
    for (const auto& [key, value] : parameters) {
      if (key == parameter) return std::get<Value>(value);
    }
    throw std::logic_error(fmt::format("{} has no parameter {}", type, parameter));
  }
};

// Of a Load or a Store, its reader or writer.
Module module_of(const Design& design, const Kernel& kernel);

// What gives a Load or a Store its addresses.
Module runs_of(const Design& design, const Kernel& mover);

Module link_of(const Design& design, const Kernel& consumer, size_t input);

// Half of a channel's AXI master.
struct PortHalf {
  size_t channel;
  size_t port_bits;
  bool writes;

  Module module(size_t clients) const;
};

// One of those, and the movers that share it, by priority.
struct ChannelPort {
  Module module;
  std::vector<KernelId> clients;
};
ChannelPort port_of(const Design& design, size_t channel, bool writes);

// Those that have clients.
std::vector<ChannelPort> ports_of(const Design& design);

Module control_of(const Design& design, uint32_t identity);

}  // namespace sluice::dataflow
