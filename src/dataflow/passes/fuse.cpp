#include <algorithm>

#include "dataflow/connect.h"
#include "dataflow/passes/passes.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

// How often the consumer takes the same row, which a Load can repeat with no converter.
size_t repeats_of(const Itensor& wanted) {
  return wanted.tokens() * wanted.lanes() / wanted.values();
}

// Of the converters that the kernel would do without, if its inputs came from external memory.
uint64_t fusion_bytes(const Design& design, const Kernel& kernel) {
  const std::vector<Itensor> wanted = signature(design, kernel).inputs;
  uint64_t bytes = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Port from = kernel.inputs[i].from;
    if (design.kernels[from.kernel].as<Load>() || repeats_of(wanted[i]) == 1) continue;
    bytes += 2 * Conversion(type_at(design, from), wanted[i]).tiles * wanted[i].token_bits() / 8;
  }
  return bytes;
}

void assign_groups(Design& design, uint64_t budget) {
  std::vector<uint64_t> used;
  for (Kernel& kernel : design.kernels) {
    if (kernel.as<Load>()) continue;
    std::optional<size_t> latest;
    for (const Input& input : kernel.inputs) {
      const Kernel& producer = design.kernels[input.from.kernel];
      if (!producer.as<Load>()) latest = std::max(latest.value_or(0), producer.group);
    }
    const uint64_t bytes = fusion_bytes(design, kernel);
    if (latest && used[*latest] + bytes <= budget) {
      kernel.group = *latest;
      used[*latest] += bytes;
    } else {
      kernel.group = used.size();
      used.push_back(0);
    }
  }
}

// Sends an output to external memory, once.
TensorId spill(Design& design, Port output) {
  for (const Port consumer : design.consumers(output)) {
    if (const auto* store = design.kernels[consumer.kernel].as<Store>()) return store->tensor;
  }
  const Kernel producer = design.kernels[output.kernel];
  const Itensor type = type_at(design, output);
  const std::string name = fmt::format("{}_out{}", producer.name, output.index);
  const TensorId tensor = design.tensors.size();
  design.tensors.push_back({name, Tensor::Kind::rows, type.element, type.values()});
  design.add({"store_" + name,
              Store{tensor},
              type.values(),
              {{output}},
              producer.is_in_head,
              type.lanes(),
              producer.group});
  return tensor;
}

void cut_between_groups(Design& design) {
  const size_t count = design.kernels.size();
  for (KernelId id = 0; id < count; ++id) {
    if (design.kernels[id].as<Load>())
      design.kernels[id].group = design.kernels[design.consumers({id})[0].kernel].group;
  }
  for (KernelId id = 0; id < count; ++id) {
    const Kernel kernel = design.kernels[id];
    const std::vector<Itensor> wanted = signature(design, kernel).inputs;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const Port from = kernel.inputs[i].from;
      if (design.kernels[from.kernel].group == kernel.group) continue;
      const auto* load = design.kernels[from.kernel].as<Load>();
      const TensorId tensor = load ? load->tensor : spill(design, from);
      const KernelId added = design.add({"load_" + design.tensors[tensor].name,
                                         Load{tensor, repeats_of(wanted[i])},
                                         wanted[i].values(),
                                         {},
                                         kernel.is_in_head,
                                         wanted[i].lanes(),
                                         kernel.group});
      design.kernels[id].inputs[i].from = {added};
    }
  }
}

}  // namespace

void fuse(Design& design, uint64_t converter_bytes) {
  assign_groups(design, converter_bytes);
  cut_between_groups(design);
  design.after = Pass::fuse;
  connect(design);
}

}  // namespace sluice::dataflow
