#include <algorithm>

#include "dataflow/arithmetic.h"
#include "dataflow/emit/resources.h"
#include "dataflow/passes/passes.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

using Step = Pointwise::Step;

// A kernel is not widened once it takes less than this share of a row's time, or fewer cycles than
// one trip to memory would hide.
constexpr double negligible_share = 1.0 / 200;
constexpr double negligible_cycles = 64;

// The step's place in the module, if that comes after all of `earlier`.
std::optional<Step> place_after(const Pointwise& earlier, Step step) {
  if (step == Step::add) step = Step::add_last;
  return step > earlier.steps.back() ? std::optional(step) : std::nullopt;
}

void fuse_pointwise(Design& design) {
  for (Kernel& kernel : design.kernels) {
    const auto* own = kernel.as<Pointwise>();
    if (!own) continue;
    const Port source = kernel.inputs[0].from;
    Kernel& producer = design.kernels[source.kernel];
    const auto* earlier = producer.as<Pointwise>();
    if (!earlier || design.consumers(source).size() > 1) continue;
    const auto step = place_after(*earlier, own->steps[0]);
    if (!step) continue;
    Pointwise both{earlier->steps, step == Step::activate ? own->activation : earlier->activation};
    both.steps.push_back(*step);
    kernel.op = both;
    kernel.inputs.erase(kernel.inputs.begin());
    kernel.inputs.insert(kernel.inputs.begin(), producer.inputs.begin(), producer.inputs.end());
    producer.inputs.clear();
  }
  design.sort();
}

// For a row of one layer. The head's cycles are shared among the layers.
double cycles_of(const Design& design, const Kernel& kernel, size_t span) {
  size_t cycles = kernel.width / kernel.lanes;
  if (const auto* op = kernel.as<Multiply>()) cycles = MatmulLoops(kernel, *op).words();
  if (const auto* op = kernel.as<Attend>()) {
    const AttentionLoops loops(kernel, *op);
    cycles = loops.passes * loops.beats * span + kernel.width / loops.out_lanes;
  }
  return static_cast<double>(cycles) / (kernel.is_in_head ? design.layers.count() : 1);
}

bool can_take(const Design& design, KernelId id, size_t lanes) {
  const Kernel& kernel = design.kernels[id];
  const plan::Fabric& fabric = design.board.fabric;
  const size_t bus_bits = fabric.channels * fabric.port_bits;
  const auto divides = [&](size_t count) { return count % lanes == 0; };
  if (const auto* op = kernel.as<Multiply>()) {
    const auto* chunk = design.kernels[design.consumers({id})[0].kernel].as<Chunk>();
    return lanes * block_values * op->bits <= bus_bits && divides(kernel.width) &&
           (!chunk || std::ranges::all_of(chunk->parts, divides));
  }
  if (const auto* op = kernel.as<Attend>()) {
    // Keys and values are read at the same time.
    return 2 * bits_of(Element::short_float, lanes) <= bus_bits &&
           (divides(op->head_dim) ||
            (lanes % op->head_dim == 0 && divides(op->kv_heads * op->head_dim)));
  }
  if (const auto* op = kernel.as<Rotate>()) return divides(op->head_dim / 2);
  if (const auto* op = kernel.as<Normalise>(); op && !divides(op->run)) return false;
  return divides(kernel.width) && lanes <= block_values;
}

// Twice as many, but attention takes whole heads, of which there may be three or five.
std::optional<size_t> wider(const Design& design, KernelId id) {
  const Kernel& kernel = design.kernels[id];
  const size_t most = kernel.as<Attend>() ? 8 * kernel.lanes : 2 * kernel.lanes;
  for (size_t lanes = 2 * kernel.lanes; lanes <= most; lanes += kernel.lanes) {
    if (can_take(design, id, lanes)) return lanes;
  }
  return std::nullopt;
}

void unroll(Design& design, const Tiling& tiling) {
  const Resources budget = design.board.fabric.resources * tiling.budget;
  const auto cycles = [&](KernelId id) {
    return cycles_of(design, design.kernels[id], tiling.span);
  };
  std::vector<KernelId> all;
  for (KernelId id = 0; id < design.kernels.size(); ++id) {
    if (!design.kernels[id].is_mover() && !design.kernels[id].is_glue()) all.push_back(id);
  }
  for (std::vector<KernelId> open = all; !open.empty();) {
    const auto slowest = std::ranges::max_element(open, {}, cycles);
    Kernel& kernel = design.kernels[*slowest];
    const size_t before = kernel.lanes;
    const double own_cycles = cycles(*slowest);
    kernel.lanes = wider(design, *slowest).value_or(before);
    double total_cycles = 0;
    Resources used;
    for (const KernelId id : all) {
      total_cycles += cycles(id);
      used += logic_of(design, design.kernels[id]);
    }
    if (kernel.lanes == before || !used.fits_in(budget) ||
        own_cycles <= std::max(negligible_cycles, negligible_share * total_cycles)) {
      kernel.lanes = before;
      open.erase(slowest);
    }
  }
}

}  // namespace

void tile(Design& design, const Tiling& tiling) {
  fuse_pointwise(design);
  for (Kernel& kernel : design.kernels) {
    if (auto* op = std::get_if<Multiply>(&kernel.op))
      op->reduces_outside = std::ranges::count(tiling.outer_reducers, kernel.name) > 0;
  }
  unroll(design, tiling);
  for (Kernel& kernel : design.kernels) {
    if (kernel.as<Chunk>()) kernel.lanes = design.kernels[kernel.inputs[0].from.kernel].lanes;
  }
  design.after = Pass::tile;
}

}  // namespace sluice::dataflow
