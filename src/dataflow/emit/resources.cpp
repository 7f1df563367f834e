#include "dataflow/emit/resources.h"

namespace sluice::dataflow {

Resources logic_of(const Design& design, const Kernel& kernel) {
  return resources_of(module_of(design, kernel)) +
         resources_of(held_by(design, kernel), kernel.ram) * -1;
}

Resources resources_of(const Design& design, KernelId kernel) {
  const Kernel& own = design.kernels[kernel];
  Resources total = resources_of(module_of(design, own));
  if (own.is_mover()) total += resources_of(runs_of(design, own));
  for (size_t i = 0; i < own.inputs.size(); ++i) total += resources_of(link_of(design, own, i));
  return total;
}

std::vector<Resources> resources_by_die(const Design& design) {
  std::vector<Resources> dies(design.board.fabric.dies);
  for (KernelId id = 0; id < design.kernels.size(); ++id)
    dies[design.kernels[id].die] += resources_of(design, id);
  dies[0] += resources_of(control_of(design, 0));
  for (const ChannelPort& port : ports_of(design)) dies[0] += resources_of(port.module);
  return dies;
}

Resources resources_of(const Design& design) {
  Resources total;
  for (const Resources& die : resources_by_die(design)) total += die;
  return total;
}

}  // namespace sluice::dataflow
