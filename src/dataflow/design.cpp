#include "dataflow/design.h"

#include <algorithm>
#include <functional>

#include "base/sizes.h"
#include "runtime/batch.h"

namespace sluice::dataflow {

bool Pointwise::has(Step step) const { return std::ranges::count(steps, step) > 0; }

size_t Design::pages() const { return layers.count() * ceil_div(context, page_slots); }

size_t Design::longest_span() const {
  size_t longest = 0;
  for (size_t layer = 0; layer < layers.count(); ++layer)
    longest = std::max(longest, layers.span(layer, context - 1));
  return longest;
}

KernelId Design::add(Kernel kernel) {
  kernel.name = unique_name(kernel.name, kernels);
  kernels.push_back(std::move(kernel));
  return kernels.size() - 1;
}

void Design::sort() {
  std::vector<Kernel> sorted;
  std::vector<std::optional<KernelId>> moved(kernels.size());
  const std::function<KernelId(KernelId)> place = [&](KernelId id) {
    if (const auto done = moved[id]) return *done;
    Kernel kernel = kernels[id];
    for (Input& input : kernel.inputs) input.from.kernel = place(input.from.kernel);
    const Load* load = kernel.as<Load>();
    if (load && (load->tensor != residual || kernel.is_in_head)) {
      if (const auto writer = writer_of(load->tensor)) place(*writer);
    }
    sorted.push_back(std::move(kernel));
    return moved[id].emplace(sorted.size() - 1);
  };
  for (const TensorId result : {residual, logits}) {
    if (const auto writer = writer_of(result)) place(*writer);
  }
  kernels = std::move(sorted);
}

std::vector<Port> Design::consumers(Port output) const {
  std::vector<Port> found;
  for (KernelId id = 0; id < kernels.size(); ++id) {
    for (size_t i = 0; i < kernels[id].inputs.size(); ++i) {
      if (kernels[id].inputs[i].from == output) found.push_back({id, i});
    }
  }
  return found;
}

std::optional<KernelId> Design::writer_of(TensorId tensor) const {
  for (KernelId id = 0; id < kernels.size(); ++id) {
    const auto* store = kernels[id].as<Store>();
    if (store && store->tensor == tensor) return id;
  }
  return std::nullopt;
}

const Tensor& Design::tensor_of(const Kernel& mover) const {
  const auto* load = mover.as<Load>();
  return tensors[load ? load->tensor : std::get<Store>(mover.op).tensor];
}

std::string fifo_name(const Kernel& consumer, size_t input) {
  return fmt::format("{}_in{}", consumer.name, input);
}

}  // namespace sluice::dataflow
