#pragma once

#include "dataflow/launch.h"
#include "dataflow/tokens/network.h"

namespace sluice::dataflow {

// An actor that cannot go on, and the link that stops it. Without one, it waits for a writer.
struct Wait {
  ActorId actor;
  std::optional<LinkId> link;
  bool is_full = false;
};

struct Outcome {
  uint64_t cycles = 0;
  std::vector<Wait> deadlock;  // each waits for the next, and the last for the first
};

Outcome simulate(const Network& network, const Launch& launch);

// Of one row that sees `span` slots, through one layer and the head. Empty if there is none.
std::vector<Wait> deadlock_at(Network network, size_t span);

// Names its kernels in order, and its full FIFOs.
std::string describe(const Network& network, const std::vector<Wait>& deadlock);

}  // namespace sluice::dataflow
