#pragma once

#include <string>
#include <vector>

#include "dataflow/design.h"
#include "dataflow/memory_timing.h"

// A design without its data: actors that take and give tokens in fixed patterns.
namespace sluice::dataflow {

using ActorId = size_t;
using LinkId = size_t;

// A number that may grow with the slots that a row sees.
struct Count {
  size_t fixed = 0;
  size_t a_slot = 0;

  size_t at(size_t span) const { return fixed + a_slot * span; }
};

// In each `period` firings, an actor uses the link at `begin` and every `stride` after, up to
// `end`.
struct Tap {
  LinkId link;
  Count period{1};
  Count begin{0};
  Count end{1};
  size_t stride = 1;
};

// An actor that moves its one link's tokens to or from external memory, in bursts.
struct Transfer {
  size_t first_channel;
  size_t channels;
  size_t runs;  // in a row
  size_t priority;
  std::optional<ActorId> writer;  // whose rows a reader waits for
};

struct Actor {
  std::string name;
  Count firings;       // for a row, one a cycle at most
  size_t latency = 0;  // from a firing to its tokens
  std::vector<Tap> takes;
  std::vector<Tap> gives;
  bool is_in_head = false;
  std::optional<Transfer> transfer;
  KernelId kernel = 0;
};

struct Link {
  std::string name;
  size_t depth = 2;
  size_t latency = 2;
  size_t initial = 0;         // tokens
  std::optional<Port> input;  // of the design, if this is its FIFO
  bool can_be_sized = false;
};

struct Network {
  std::vector<Actor> actors;  // each after those that feed it, but for links with initial tokens
  std::vector<Link> links;
  Layers layers{.is_local = {false}};
  MemoryTiming memory;
};

// Where the hardware can hold more than its FIFOs do, the network holds less. So a design whose
// network finishes cannot deadlock, however it is stalled.
Network network_of(const Design& design);

}  // namespace sluice::dataflow
