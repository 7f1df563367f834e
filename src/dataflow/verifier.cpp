#include "dataflow/verifier.h"

#include <fmt/format.h>

#include <stdexcept>

#include "dataflow/printer.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {

void verify(const Design& design) {
  const auto check = [&](bool holds, const std::string& where, const std::string& flaw) {
    if (!holds)
      throw std::logic_error(fmt::format("after {}, {}: {}", name_of(design.after), where, flaw));
  };
  for (KernelId id = 0; id < design.kernels.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    const auto [inputs, outputs] = signature(design, kernel);
    check(inputs.size() == kernel.inputs.size(), kernel.name, "it has the wrong number of inputs");
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto flaw = flaw_of(outputs[i]);
      check(!flaw, kernel.name, flaw.value_or(""));
      const size_t uses = design.consumers({id, i}).size();
      check(design.after < Pass::movers ? uses > 0 : uses == 1, kernel.name,
            fmt::format("an output has {} consumers", uses));
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::string name = fifo_name(kernel, i);
      const Input& input = kernel.inputs[i];
      const auto flaw = flaw_of(inputs[i]);
      check(!flaw, name, flaw.value_or(""));
      check(input.from.kernel < id, name, "it comes from a later kernel");
      const Itensor given = type_at(design, input.from);
      const Pass joined_by = mover_of(design, kernel, input) ? Pass::movers : Pass::fuse;
      // A matrix has its size only once it is packed for its kernel's lanes.
      const bool is_same_tensor =
          given.element == inputs[i].element &&
          (given.element == Element::byte || given.values() == inputs[i].values());
      check(design.after < joined_by ? is_same_tensor : is_same_stream(given, inputs[i]), name,
            fmt::format("it gets {} and needs {}", to_string(given), to_string(inputs[i])));
    }
  }
}

}  // namespace sluice::dataflow
