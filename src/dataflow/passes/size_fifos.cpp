#include <algorithm>

#include "base/error.h"
#include "dataflow/passes/passes.h"
#include "dataflow/tokens/simulation.h"
#include "dataflow/tokens/sizing.h"

namespace sluice::dataflow {

void size_fifos(Design& design, const FifoSizing& sizing) {
  Network network = network_of(design);
  size_links(network, sizing.span, sizing.is_conservative);
  remove_deadlocks(network, design.longest_span());
  for (const auto& [name, depth] : sizing.fixed) {
    const auto link = std::ranges::find(network.links, name, &Link::name);
    if (link == network.links.end() || !link->can_be_sized) {
      fail(
          "--fifo cannot set \"{}\". Name a FIFO between two kernels, as --dump-after search shows "
          "them; those of loads, stores and converters are fixed.",
          name);
    }
    link->depth = depth;
  }
  if (!sizing.fixed.empty()) {
    if (const auto deadlock = deadlock_at(network, design.longest_span()); !deadlock.empty())
      fail("This design would deadlock: {}. Give --fifo more depth.", describe(network, deadlock));
  }
  for (const Link& link : network.links) {
    if (link.can_be_sized && link.input)
      design.kernels[link.input->kernel].inputs[link.input->index].depth = link.depth;
  }
  design.after = Pass::size_fifos;
}

}  // namespace sluice::dataflow
