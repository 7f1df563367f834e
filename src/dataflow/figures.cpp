#include "dataflow/figures.h"

#include "dataflow/emit/modules.h"
#include "dataflow/signature.h"
#include "dataflow/tokens/network.h"

namespace sluice::dataflow {

std::vector<uint64_t> busy_cycles(const Design& design, size_t slot) {
  std::vector<uint64_t> cycles(design.kernels.size());
  for (const Actor& actor : network_of(design).actors) {
    uint64_t firings = 0;
    for (size_t layer = 0; layer < (actor.is_in_head ? 1 : design.layers.count()); ++layer)
      firings += actor.firings.at(design.layers.span(layer, slot));
    cycles[actor.kernel] = std::max(cycles[actor.kernel], firings);
  }
  return cycles;
}

IntermediateBytes intermediate_bytes(const Design& design) {
  IntermediateBytes bytes;
  for (KernelId id = 0; id < design.kernels.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    const uint64_t held = held_by(design, kernel).bytes();
    bytes.fused += held;
    for (const Input& input : kernel.inputs) {
      (mover_of(design, kernel, input) ? bytes.movers : bytes.fused) +=
          fifo_of(design, kernel, input).bytes();
    }
    if (kernel.as<Attend>()) bytes.unfused += held;
    if (kernel.is_mover() || kernel.is_glue()) continue;
    // The head works on one row of a launch, and its logits go straight out.
    const Itensor out = type_at(design, {id});
    if (!kernel.is_in_head) bytes.unfused += launch_rows * bits_of(out.element, out.values()) / 8;
  }
  return bytes;
}

size_t crossing_bits(const Design& design) {
  size_t bits = 0;
  for (const ChannelPort& port : ports_of(design)) {
    size_t furthest = 0;
    for (const KernelId id : port.clients) furthest = std::max(furthest, design.kernels[id].die);
    bits += furthest * design.board.fabric.port_bits;
  }
  for (const Kernel& kernel : design.kernels) {
    for (const Input& input : kernel.inputs) {
      const auto [low, high] = std::minmax(kernel.die, design.kernels[input.from.kernel].die);
      bits += (high - low) * type_at(design, input.from).token_bits();
    }
  }
  return bits;
}

}  // namespace sluice::dataflow
