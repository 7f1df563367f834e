#include "dataflow/printer.h"

#include <fmt/ranges.h>

#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

struct Describer {
  const Design& design;

  std::string operator()(const Load& op) const {
    return fmt::format("load(@{})", design.tensors[op.tensor].name);
  }
  std::string operator()(const Store& op) const {
    return fmt::format("store(@{})", design.tensors[op.tensor].name);
  }
  std::string operator()(const Centre&) const { return "centre"; }
  std::string operator()(const Normalise& op) const {
    return fmt::format("normalise(run {}, epsilon {})", op.run, op.epsilon);
  }
  std::string operator()(const Quantise&) const { return "quantise"; }
  std::string operator()(const Multiply& op) const {
    return fmt::format("multiply(columns {}, bits {}, reductions {})", op.columns, op.bits,
                       op.reduces_outside ? "outside" : "inside");
  }
  std::string operator()(const Pointwise& op) const {
    const std::array<const char*, 5> names = {
        "add", op.activation == Activation::silu ? "silu" : "gelu", "multiply", "add", "shorten"};
    std::vector<const char*> steps;
    steps.reserve(op.steps.size());
    for (const auto step : op.steps) steps.push_back(names[static_cast<size_t>(step)]);
    return fmt::format("pointwise({})", fmt::join(steps, ", "));
  }
  std::string operator()(const Rotate& op) const {
    return fmt::format("rotate(head {})", op.head_dim);
  }
  std::string operator()(const Attend& op) const {
    return fmt::format("attend(kv heads {}, head {}, scale {})", op.kv_heads, op.head_dim,
                       op.scale);
  }
  std::string operator()(const Chunk& op) const {
    return op.interleaves ? "chunk(interleaved)" : "chunk";
  }
  std::string operator()(const Fork&) const { return "fork"; }
  std::string operator()(const Convert& op) const {
    if (!op.reorders()) return op.from.lanes() > op.to.lanes() ? "scatter" : "gather";
    return fmt::format("convert(buffer {})", fmt::join(Conversion(op.from, op.to).buffer, "x"));
  }
};

std::string line_of(const Design& design, const Tensor& tensor) {
  constexpr std::array kinds = {"matrix", "vector", "turns", "rows", "cache"};
  std::string line = fmt::format("@{} = {} of {}", tensor.name,
                                 kinds[static_cast<size_t>(tensor.kind)], tensor.width);
  if (!tensor.weights.empty()) line += fmt::format(", weights {}", tensor.weights);
  if (tensor.offset != 0) line += fmt::format(" + {}", tensor.offset);
  const Placement& place = tensor.place;
  if (design.after >= Pass::movers) {
    line += fmt::format(", channels {} to {}, {} words at {:#x}", place.first_channel,
                        place.first_channel + place.channels - 1, place.words, place.base);
  }
  return line + "\n";
}

std::string lines_of(const Design& design, const Kernel& kernel) {
  std::string text = fmt::format("%{} = {}", kernel.name, describe(design, kernel));
  if (design.after >= Pass::fuse) text += fmt::format(", group {}", kernel.group);
  if (design.after >= Pass::allocate) {
    text += fmt::format(", die {}", kernel.die);
    if (const Buffer held = held_by(design, kernel); held.bits > 0)
      text += fmt::format(", holds {} in {}", held.depth, name_of(kernel.ram));
  }
  const auto [inputs, outputs] = signature(design, kernel);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [from, depth, ram] = kernel.inputs[i];
    text += fmt::format("\n  in  {} from %{}.{}", to_string(inputs[i]),
                        design.kernels[from.kernel].name, from.index);
    if (design.after >= Pass::size_fifos)
      text += fmt::format(", fifo {}={}", fifo_name(kernel, i), depth);
    if (design.after >= Pass::allocate && depth > 0) text += fmt::format(" in {}", name_of(ram));
  }
  for (const Itensor& output : outputs) text += "\n  out " + to_string(output);
  return text + "\n";
}

}  // namespace

std::string_view name_of(Ram ram) {
  return std::array{"LUTRAM", "BRAM", "URAM"}[static_cast<size_t>(ram)];
}

std::string describe(const Design& design, const Kernel& kernel) {
  return std::visit(Describer{design}, kernel.op);
}

std::string to_string(const Design& design) {
  std::string text = fmt::format("// After {}: {} layers, context {}\n", name_of(design.after),
                                 design.layers.count(), design.context);
  for (const Tensor& tensor : design.tensors) text += line_of(design, tensor);
  for (size_t i = 0; i < design.kernels.size(); ++i) {
    const Kernel& kernel = design.kernels[i];
    if (i == 0 || kernel.is_in_head != design.kernels[i - 1].is_in_head)
      text += kernel.is_in_head ? "\n// The head\n" : "\n// The block\n";
    text += lines_of(design, kernel);
  }
  return text;
}

}  // namespace sluice::dataflow
