#include "dataflow/tokens/network.h"

#include <bit>

#include "dataflow/arithmetic.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

using Step = Pointwise::Step;

Tap first_of(Count period, LinkId link) { return {link, period}; }

Tap last_of(Count period, LinkId link) {
  // For a period that grows, `fixed` wraps below zero and the slots bring it back.
  return {link, period, {period.fixed - 1, period.a_slot}, period};
}

size_t log2_of(size_t count) { return std::countr_zero(count); }

// The latencies are the depths of the modules' pipelines.
struct Modeller {
  const Design& design;
  Network& network;
  KernelId id;
  std::vector<LinkId> in;
  std::vector<LinkId> out;

  const Kernel& kernel() const { return design.kernels[id]; }
  Count beats() const { return {kernel().width / kernel().lanes}; }

  Actor& actor(Count firings, size_t latency, std::vector<Tap> takes, std::vector<Tap> gives) {
    return network.actors.emplace_back(Actor{kernel().name,
                                             firings,
                                             latency,
                                             std::move(takes),
                                             std::move(gives),
                                             kernel().is_in_head,
                                             {},
                                             id});
  }

  LinkId inner(const char* role, size_t depth, size_t latency, size_t initial = 0) {
    network.links.push_back({kernel().name + role, depth, latency, initial});
    return network.links.size() - 1;
  }

  // As rtl/parts/hold.sv: a run waits whole for its summary.
  void hold(Count firings, Count run, size_t measuring, size_t applying, LinkId from, Tap to) {
    const LinkId held = inner("_held", held_by(design, kernel()).depth, 0);
    const LinkId summary = inner("_summary", 2, measuring + 2);
    actor(firings, 0, {{from}}, {{held}, last_of(run, summary)});
    actor(firings, applying, {first_of(run, summary), {held}}, {to});
  }

  Transfer transfer(const Tensor& tensor, size_t repeats) const {
    const size_t runs = tensor.kind == Tensor::Kind::cache ? attention_of(design).passes : repeats;
    return {tensor.place.first_channel, tensor.place.channels, runs, priority_of(design, id)};
  }

  void operator()(const Load& op) {
    const Tensor& tensor = design.tensors[op.tensor];
    const size_t words = tensor.place.words * op.repeats;
    actor(tensor.kind == Tensor::Kind::cache ? Count{0, words} : Count{words}, 0, {}, {{out[0]}})
        .transfer = transfer(tensor, op.repeats);
  }

  void operator()(const Store& op) {
    const Tensor& tensor = design.tensors[op.tensor];
    actor({tensor.place.words}, 0, {{in[0]}}, {}).transfer = transfer(tensor, 1);
  }

  void operator()(const Centre&) {
    hold(beats(), beats(), log2_of(kernel().lanes) + 2, 1, in[0], {out[0]});
  }

  void operator()(const Normalise& op) {
    hold(beats(), {op.run / kernel().lanes}, log2_of(kernel().lanes) + 12, 2, in[0], {out[0]});
  }

  void operator()(const Quantise&) {
    const Count block{block_values / kernel().lanes};
    hold(beats(), block, 2, 2, in[0], last_of(block, out[0]));
  }

  void operator()(const Multiply& op) {
    const MatmulLoops loops(kernel(), op);
    // It is fed only by memory, so its depth spares the simulation work and hides no deadlock.
    const LinkId codes = inner("_words", loops.words_a_scale, 0);
    const Count group{loops.words_a_scale + 1};
    actor({loops.words()}, 0, {{in[1]}}, {{codes, group, {1}, group}});
    const Count tile{loops.blocks * loops.inner};
    actor({loops.code_words()}, 11, {{codes}, first_of({loops.inner}, in[0])},
          {{out[0], tile, {tile.fixed - loops.inner}, tile}});
  }

  void operator()(const Pointwise& op) {
    const size_t latency = op.steps.size() + 5 * op.has(Step::activate) + op.has(Step::shorten);
    Actor& made = actor(beats(), latency, {}, {{out[0]}});
    for (const LinkId link : in) made.takes.push_back({link});
  }

  void operator()(const Rotate&) {
    const LinkId pairs = inner("_pairs", 1, 1);
    actor(beats(), 2, {{in[0]}, last_of({2}, in[1])}, {last_of({2}, pairs)});
    actor(beats(), 0, {first_of({2}, pairs)}, {{out[0]}});
  }

  void operator()(const Attend& op) {
    const AttentionLoops loops(kernel(), op);
    const auto all_passes = [&](Count pass) {
      return Count{loops.passes * pass.fixed, loops.passes * pass.a_slot};
    };
    const LinkId scores = inner("_scores", 1, 0);
    const Count queries{loops.heads() * loops.beats};
    const Count scoring{queries.fixed, loops.beats};
    actor(all_passes(scoring), log2_of(loops.dims) + 5,
          {{in[0], scoring, {0}, queries}, {in[1], scoring, queries, scoring}},
          {{scores, scoring, {queries.fixed + loops.beats - 1}, scoring, loops.beats}});

    const LinkId weights = inner("_weights", 1, 0);
    hold(all_passes({0, 1}), {0, 1}, 1, 5, scores, {weights});

    const Count adding{0, loops.beats};
    const Count settled{2, loops.beats};
    const Count mixing{2 + loops.heads() * op.head_dim / loops.out_lanes, loops.beats};
    actor(all_passes(mixing), 9,
          {{weights, mixing, {0}, adding, loops.beats}, {in[2], mixing, {0}, adding}},
          {{out[0], mixing, settled, mixing}});
  }

  void operator()(const Chunk& op) {
    size_t round = 0;
    for (size_t i = 0; i < out.size(); ++i) round += op.share(i, kernel().lanes);
    Actor& made = actor(beats(), 0, {{in[0]}}, {});
    for (size_t i = 0, begin = 0; i < out.size(); ++i) {
      made.gives.push_back({out[i], {round}, {begin}, {begin + op.share(i, kernel().lanes)}});
      begin = made.gives.back().end.fixed;
    }
  }

  void operator()(const Fork& op) {
    Actor& made = actor({op.type.tokens()}, 0, {{in[0]}}, {});
    for (const LinkId link : out) made.gives.push_back({link});
  }

  void operator()(const Convert& op) {
    const size_t taken = op.from.tokens();
    const size_t given = op.to.tokens();
    if (op.reorders()) {
      const Conversion conversion(op.from, op.to);
      const Count writing{conversion.writing.tokens()};
      const Count reading{conversion.reading.tokens()};
      const LinkId full = inner("_full", 2, 1);
      const LinkId empty = inner("_empty", 2, 0, 2);
      actor({taken}, 0, {first_of(writing, empty), {in[0]}}, {last_of(writing, full)});
      actor({given}, 1, {first_of(reading, full)}, {{out[0]}, last_of(reading, empty)});
    } else if (taken > given) {
      actor({taken}, 1, {{in[0]}}, {last_of({taken / given}, out[0])});
    } else {
      // The token stays in the FIFO's output register, which the link's depth does not count.
      actor({given}, 0, {first_of({given / taken}, in[0])}, {{out[0]}});
    }
  }
};

void set_writers(const Design& design, Network& network) {
  for (Actor& actor : network.actors) {
    const auto* load = design.kernels[actor.kernel].as<Load>();
    const auto writer = load ? design.writer_of(load->tensor) : std::nullopt;
    if (!writer || !actor.transfer) continue;
    actor.transfer->writer =
        std::ranges::find(network.actors, *writer, &Actor::kernel) - network.actors.begin();
  }
}

}  // namespace

Network network_of(const Design& design) {
  Network network{.layers = design.layers, .memory = design.board.timing()};
  std::vector<std::vector<LinkId>> inputs(design.kernels.size());
  for (KernelId id = 0; id < design.kernels.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    for (size_t i = 0; i < kernel.inputs.size(); ++i) {
      const size_t depth = kernel.inputs[i].depth;
      inputs[id].push_back(network.links.size());
      network.links.push_back({fifo_name(kernel, i), std::max<size_t>(depth, 1),
                               depth > 0 ? 2U : 0U, 0, Port{id, i},
                               depth > 0 && !mover_of(design, kernel, kernel.inputs[i])});
    }
  }
  for (KernelId id = 0; id < design.kernels.size(); ++id) {
    Modeller modeller{design, network, id, inputs[id]};
    const size_t outputs = signature(design, design.kernels[id]).outputs.size();
    for (size_t i = 0; i < outputs; ++i) {
      const Port consumer = design.consumers({id, i}).at(0);
      modeller.out.push_back(inputs[consumer.kernel][consumer.index]);
    }
    std::visit(modeller, design.kernels[id].op);
  }
  set_writers(design, network);
  return network;
}

}  // namespace sluice::dataflow
