#include "dataflow/signature.h"

#include <bit>

#include "base/sizes.h"
#include "dataflow/arithmetic.h"

namespace sluice::dataflow {
namespace {

struct Typer {
  const Design& design;
  const Kernel& kernel;

  Itensor row(Element element = Element::fixed) const {
    return plain(element, {kernel.width}, kernel.lanes);
  }

  Signature operator()(const Load& op) const {
    return {{}, {repeated(row(design.tensors[op.tensor].element), op.repeats)}};
  }

  Signature operator()(const Store& op) const { return {{row(design.tensors[op.tensor].element)}}; }

  Signature operator()(const OneOf<Centre, Normalise> auto&) const { return {{row()}, {row()}}; }

  Signature operator()(const Quantise&) const {
    return {{row()}, {plain(Element::code, {kernel.width}, block_values)}};
  }

  Signature operator()(const Multiply& op) const {
    const MatmulLoops loops(kernel, op);
    return {{repeated(plain(Element::code, {op.columns}, block_values), loops.outer),
             plain(Element::byte, {loops.words() * loops.word_bytes}, loops.word_bytes)},
            {row()}};
  }

  Signature operator()(const Pointwise& op) const {
    return {std::vector(kernel.inputs.size(), row()),
            {row(op.has(Pointwise::Step::shorten) ? Element::short_float : Element::fixed)}};
  }

  Signature operator()(const Rotate& op) const {
    const size_t heads = kernel.width / op.head_dim;
    Itensor halves = plain(Element::fixed, {heads, 2, op.head_dim / 2}, kernel.lanes);
    std::swap(halves.loops[1], halves.loops[2]);
    return {{halves, repeated(plain(Element::turn, {op.head_dim / 2}, kernel.lanes), heads)},
            {halves}};
  }

  Signature operator()(const Attend& op) const {
    const AttentionLoops loops(kernel, op);
    const Itensor slot = plain(Element::short_float, {op.kv_heads * op.head_dim}, kernel.lanes);
    return {{plain(Element::short_float, {kernel.width}, loops.dims), slot, slot},
            {plain(Element::fixed, {kernel.width}, loops.out_lanes)}};
  }

  Signature operator()(const Chunk& op) const {
    Signature types{{row()}};
    for (const size_t part : op.parts)
      types.outputs.push_back(plain(Element::fixed, {part}, kernel.lanes));
    return types;
  }

  Signature operator()(const Fork& op) const {
    return {{op.type}, std::vector(op.outputs, op.type)};
  }

  Signature operator()(const Convert& op) const { return {{op.from}, {op.to}}; }
};

}  // namespace

Signature signature(const Design& design, const Kernel& kernel) {
  return std::visit(Typer{design, kernel}, kernel.op);
}

Itensor type_at(const Design& design, Port output) {
  return signature(design, design.kernels.at(output.kernel)).outputs.at(output.index);
}

MatmulLoops::MatmulLoops(const Kernel& kernel, const Multiply& op)
    : outer(op.reduces_outside ? 1 : kernel.width / kernel.lanes),
      blocks(op.columns / block_values),
      inner(kernel.width / kernel.lanes / outer),
      words_a_scale(2 * op.bits),
      word_bytes(kernel.lanes * block_values * op.bits / 8) {}

size_t MatmulLoops::words() const { return code_words() + ceil_div(code_words(), words_a_scale); }

// A row of results is small beside the slots that are read for it, so it leaves in fewer lanes.
AttentionLoops::AttentionLoops(const Kernel& kernel, const Attend& op)
    : dims(std::min(kernel.lanes, op.head_dim)),
      beats(op.head_dim / dims),
      kv_heads(kernel.lanes / dims),
      group(kernel.width / op.head_dim / op.kv_heads),
      passes(op.kv_heads / kv_heads),
      out_lanes(std::clamp<size_t>(std::bit_floor(heads() * dims / 16), 1, dims)) {}

AttentionLoops attention_of(const Design& design) {
  for (const Kernel& kernel : design.kernels) {
    if (const auto* op = kernel.as<Attend>()) return {kernel, *op};
  }
  throw std::logic_error("a design has no attention");
}

size_t priority_of(const Design& design, KernelId mover) {
  const Kernel& kernel = design.kernels[mover];
  const Tensor::Kind kind = design.tensor_of(kernel).kind;
  const size_t rank = kind == Tensor::Kind::rows     ? 0
                      : kind == Tensor::Kind::cache  ? 1
                      : kind != Tensor::Kind::matrix ? 2
                                                     : 3 + kernel.is_in_head;
  return (rank + 1) * design.kernels.size() - mover;
}

Buffer held_by(const Design& design, const Kernel& kernel) {
  // The next run may come in while one waits for its summary.
  const auto runs_of = [&](size_t run) {
    constexpr size_t summary_cycles = 24;
    return Buffer{
        kernel.lanes * fixed_bits + 1,
        std::bit_ceil(run / kernel.lanes + (run < kernel.width ? summary_cycles : 1) - 1)};
  };
  Buffer held;
  if (kernel.as<Centre>()) held = runs_of(kernel.width);
  if (const auto* op = kernel.as<Normalise>()) held = runs_of(op->run);
  if (kernel.as<Quantise>()) held = runs_of(block_values);
  if (const auto* op = kernel.as<Attend>()) {
    held = {AttentionLoops(kernel, *op).heads() * fixed_bits + 1,
            std::bit_ceil(design.longest_span())};
  }
  if (const auto* op = kernel.as<Convert>(); op && op->reorders())
    held = {op->from.token_bits(), 2 * Conversion(op->from, op->to).tiles};
  if (held.bits > 0) held.depth = std::max<size_t>(held.depth, 2);
  return held;
}

const Kernel* mover_of(const Design& design, const Kernel& consumer, const Input& input) {
  const Kernel& producer = design.kernels[input.from.kernel];
  return producer.as<Load>() ? &producer : consumer.as<Store>() ? &consumer : nullptr;
}

Buffer fifo_of(const Design& design, const Kernel& consumer, const Input& input) {
  if (const Kernel* mover = mover_of(design, consumer, input)) {
    const Tensor& tensor = design.tensor_of(*mover);
    const Placement& place = tensor.place;
    return {place.fields * (tensor.element == Element::fixed ? fixed_bits : place.field_bits),
            input.depth, place.channels};
  }
  return {type_at(design, input.from).token_bits(), input.depth};
}

}  // namespace sluice::dataflow
