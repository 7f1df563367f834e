#include "dataflow/emit/modules.h"

#include <algorithm>
#include <bit>

#include "base/sizes.h"
#include "dataflow/signature.h"
#include "runtime/batch.h"

namespace sluice::dataflow {
namespace {

using Step = Pointwise::Step;

uint64_t address_bits(size_t count) { return std::max<uint64_t>(1, std::bit_width(count - 1)); }

// No row sees more than the context, however wide the window.
uint64_t window_of(const Design& design) {
  return std::clamp<size_t>(design.layers.window, 1, design.context);
}

struct Chooser {
  const Design& design;
  const Kernel& kernel;

  Module make(std::string type, decltype(Module::parameters) parameters) const {
    Module module{std::move(type), kernel.name, std::move(parameters)};
    if (const Buffer held = held_by(design, kernel); held.bits > 0) {
      if (!kernel.as<Convert>()) module.parameters.emplace_back("DEPTH", held.depth);
      module.parameters.emplace_back("STYLE", kernel.ram);
    }
    return module;
  }

  Module mover(std::string type, const Kernel& consumer, const Input& input) const {
    const Placement& place = design.tensor_of(kernel).place;
    return make(std::move(type), {{"PORT", design.board.fabric.port_bits},
                                  {"CHANNELS", place.channels},
                                  {"STORED", place.field_bits},
                                  {"BITS", fifo_of(design, consumer, input).bits / place.fields},
                                  {"FIELDS", place.fields},
                                  {"WIDTH", type_at(design, input.from).token_bits()},
                                  {"DEPTH", input.depth},
                                  {"STYLE", input.ram}});
  }

  Module operator()(const Load&) const {
    const Port use = design.consumers({static_cast<KernelId>(&kernel - design.kernels.data())})[0];
    const Kernel& consumer = design.kernels[use.kernel];
    return mover("reader", consumer, consumer.inputs[use.index]);
  }

  Module operator()(const Store&) const { return mover("writer", kernel, kernel.inputs[0]); }

  Module operator()(const Centre&) const {
    const Centring centring(kernel.width);
    return make("centre", {{"LANES", kernel.lanes},
                           {"BEATS", kernel.width / kernel.lanes},
                           {"SHARE", static_cast<uint64_t>(centring.share)},
                           {"SHIFT", static_cast<uint64_t>(centring.shift)}});
  }

  Module operator()(const Normalise& op) const {
    const Normalising normalising(op.run, op.epsilon);
    return make("normalise", {{"LANES", kernel.lanes},
                              {"BEATS", op.run / kernel.lanes},
                              {"EPSILON", normalising.padding},
                              {"SHIFT", static_cast<uint64_t>(normalising.shift)},
                              {"PIECES", normalising.root}});
  }

  Module operator()(const Quantise&) const { return make("quantise", {{"LANES", kernel.lanes}}); }

  Module operator()(const Multiply& op) const {
    const MatmulLoops loops(kernel, op);
    return make("matmul", {{"LANES", kernel.lanes},
                           {"BITS", op.bits},
                           {"BLOCKS", loops.blocks},
                           {"OUTER", loops.outer},
                           {"INNER", loops.inner}});
  }

  Module operator()(const Pointwise& op) const {
    const auto has = [&](Step step) { return uint64_t{op.has(step)}; };
    Module module = make("elementwise", {{"LANES", kernel.lanes},
                                         {"ADDS_FIRST", has(Step::add)},
                                         {"ACTIVATES", has(Step::activate)},
                                         {"MULTIPLIES", has(Step::multiply)},
                                         {"ADDS_LAST", has(Step::add_last)},
                                         {"SHORTENS", has(Step::shorten)}});
    if (op.has(Step::activate)) module.parameters.emplace_back("PIECES", gate_curve(op.activation));
    return module;
  }

  Module operator()(const Rotate&) const { return make("rotate", {{"LANES", kernel.lanes}}); }

  Module operator()(const Attend& op) const {
    const AttentionLoops loops(kernel, op);
    return make("attention", {{"KV_HEADS", loops.kv_heads},
                              {"GROUP", loops.group},
                              {"DIMS", loops.dims},
                              {"BEATS", loops.beats},
                              {"PASSES", loops.passes},
                              {"LANES", loops.out_lanes},
                              {"SCALE", static_cast<uint64_t>(score_factor(op.scale))},
                              {"LOCAL", design.layers.is_local},
                              {"WINDOW", window_of(design)},
                              {"POWERS", power_curve()},
                              {"RECIPROCALS", reciprocal_curve()}});
  }

  Module operator()(const Chunk& op) const {
    Numbers shares;
    for (size_t i = 0; i < op.parts.size(); ++i)
      shares.push_back(static_cast<int64_t>(op.share(i, kernel.lanes)));
    return make("chunk", {{"WIDTH", bits_of(Element::fixed, kernel.lanes)},
                          {"OUTPUTS", op.parts.size()},
                          {"SHARES", shares}});
  }

  Module operator()(const Fork& op) const {
    return make("fan_out", {{"WIDTH", op.type.token_bits()}, {"OUTPUTS", op.outputs}});
  }

  Module operator()(const Convert& op) const {
    const size_t taken = op.from.token_bits();
    const size_t given = op.to.token_bits();
    if (taken < given) return make("gather", {{"WIDTH", taken}, {"PARTS", given / taken}});
    if (taken > given) return make("scatter", {{"WIDTH", given}, {"PARTS", taken / given}});
    const Conversion conversion(op.from, op.to);
    return make("converter", {{"WIDTH", taken},
                              {"TOKENS", conversion.tiles},
                              {"WRITE_LOOPS", conversion.writing.trips.size()},
                              {"WRITE_TRIPS", conversion.writing.trips},
                              {"WRITE_JUMPS", conversion.writing.jumps},
                              {"READ_LOOPS", conversion.reading.trips.size()},
                              {"READ_TRIPS", conversion.reading.trips},
                              {"READ_JUMPS", conversion.reading.jumps}});
  }
};

Module paged_runs(const Design& design, const Kernel& mover) {
  constexpr uint64_t most_bits_in_luts = 7;
  const Placement& place = design.tensor_of(mover).place;
  const AttentionLoops loops = attention_of(design);
  const uint64_t layer_bits = address_bits(design.layers.count());
  const uint64_t entry_bits = address_bits(ceil_div(design.context, page_slots));
  return {"paged_runs",
          mover.name + "_runs",
          {{"BASE", place.base},
           {"BEATS", loops.beats},
           {"PASSES", loops.passes},
           {"PASS_STRIDE", place.stride},
           {"OWN_SLOT", uint64_t{mover.as<Store>() != nullptr}},
           {"LOCAL", design.layers.is_local},
           {"WINDOW", window_of(design)},
           {"LAYER_BITS", layer_bits},
           {"ENTRY_BITS", entry_bits},
           {"PAGE_BITS", address_bits(design.pages())},
           {"STYLE", layer_bits + entry_bits > most_bits_in_luts ? Ram::block : Ram::lut}}};
}

}  // namespace

Module module_of(const Design& design, const Kernel& kernel) {
  return std::visit(Chooser{design, kernel}, kernel.op);
}

Module runs_of(const Design& design, const Kernel& mover) {
  using Kind = Tensor::Kind;
  const Tensor& tensor = design.tensor_of(mover);
  if (tensor.kind == Kind::cache) return paged_runs(design, mover);
  const Placement& place = tensor.place;
  const bool is_turns = tensor.kind == Kind::turns;
  const bool is_by_row = is_turns || tensor.kind == Kind::rows;
  return {"linear_runs",
          mover.name + "_runs",
          {{"BASE", place.base},
           {"WORDS", place.words},
           {"REPEATS", mover.as<Load>() ? mover.as<Load>()->repeats : 1},
           {"LAYER_STRIDE", is_by_row || mover.is_in_head ? 0 : place.stride},
           {"ROW_STRIDE", is_by_row ? place.stride : 0},
           {"LOCAL", is_turns ? design.layers.is_local : LayerMask{}},
           {"LOCAL_OFFSET", is_turns ? design.context * place.stride : 0}}};
}

Module link_of(const Design& design, const Kernel& consumer, size_t input) {
  const Input& own = consumer.inputs[input];
  return {"link",
          fifo_name(consumer, input),
          {{"WIDTH", type_at(design, own.from).token_bits()},
           {"DEPTH", mover_of(design, consumer, own) ? 0 : own.depth},
           {"STYLE", own.ram}}};
}

Module PortHalf::module(size_t clients) const {
  const std::string type = writes ? "write_port" : "read_port";
  return {type, fmt::format("{}_{}", type, channel), {{"PORT", port_bits}, {"CLIENTS", clients}}};
}

ChannelPort port_of(const Design& design, size_t channel, bool writes) {
  std::vector<KernelId> clients;
  for (KernelId id = 0; id < design.kernels.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    if (writes ? !kernel.as<Store>() : !kernel.as<Load>()) continue;
    const Placement& place = design.tensor_of(kernel).place;
    if (channel >= place.first_channel && channel < place.first_channel + place.channels)
      clients.push_back(id);
  }
  invariant(clients.size() <= max_clients, "a channel has more clients than AXI has IDs");
  std::ranges::sort(clients, {}, [&](KernelId id) { return priority_of(design, id); });
  return {PortHalf{channel, design.board.fabric.port_bits, writes}.module(clients.size()), clients};
}

std::vector<ChannelPort> ports_of(const Design& design) {
  std::vector<ChannelPort> ports;
  for (size_t channel = 0; channel < design.board.fabric.channels; ++channel) {
    for (const bool writes : {false, true}) ports.push_back(port_of(design, channel, writes));
  }
  std::erase_if(ports, [](const ChannelPort& port) { return port.clients.empty(); });
  return ports;
}

Module control_of(const Design& design, uint32_t identity) {
  return {"control",
          "registers",
          {{"CHANNELS", design.board.fabric.channels}, {"IDENTITY", uint64_t{identity}}}};
}

}  // namespace sluice::dataflow
