#include <gmock/gmock.h>

#include <span>

#include "base/random.h"
#include "dataflow/passes/passes.h"
#include "dataflow/signature.h"
#include "dataflow/tokens/simulation.h"
#include "dataflow/tokens/sizing.h"
#include "dataflow/verifier.h"
#include "plan/devices.h"
#include "support/files.h"

namespace sluice::dataflow {
namespace {

constexpr size_t width = 256;

// A tiled design of random kernels, whose streams fork and join.
class RandomDesign {
 public:
  explicit RandomDesign(uint64_t seed) : seed_(seed) {
    design.board = {"board", plan::open_hardware("kv260").fabric.value(), 1U << 30U, 250e6};
    design.layers.is_local = {false, false, false};
    design.context = 8;
    design.tensors = {{"residual", Tensor::Kind::rows, Element::fixed, width},
                      {"logits", Tensor::Kind::rows, Element::fixed, width}};
    values_.push_back(add(Load{Design::residual}, {}));
    for (size_t i = 2 + below(10); i > 0; --i) grow();
    Port result = values_.back();
    for (const Port value : std::span(values_).first(values_.size() - 1)) {
      if (design.consumers(value).empty() || below(4) == 0) result = sum(result, value);
    }
    add(Store{Design::residual}, {result});
    is_in_head_ = true;
    add(Store{Design::logits}, {add(Centre{}, {add(Load{Design::residual}, {})})});
    design.sort();
    fuse(design, below(4) == 0 ? 0 : 1U << 20U);
    make_movers(design);
    verify(design);
  }

  Design design;

 private:
  size_t below(size_t end) { return random_bits(seed_, draws_++) % end; }
  Port any_value() {
    return values_[values_.size() - 1 - below(std::min<size_t>(4, values_.size()))];
  }

  Port add(KernelOp op, const std::vector<Port>& inputs, size_t lanes = 0, size_t values = width) {
    Kernel kernel{"k", std::move(op), values,
                  {},  is_in_head_,   lanes ? lanes : size_t{1} << below(4)};
    for (const Port input : inputs) kernel.inputs.push_back({input});
    return {design.add(kernel)};
  }

  Port sum(Port a, Port b) { return add(Pointwise{{Pointwise::Step::add}}, {a, b}); }

  Port constant(Tensor::Kind kind, Element element, size_t values) {
    design.tensors.push_back({"constant", kind, element, values});
    return add(Load{design.tensors.size() - 1}, {}, 1, values);
  }

  void add_product() {
    const size_t parts = 1 + below(3);
    const size_t lanes = 2 << below(2);
    const Port out =
        add(Multiply{width, 4, below(2) == 0},
            {add(Quantise{}, {any_value()}), constant(Tensor::Kind::matrix, Element::byte, 1)},
            lanes, parts * width);
    if (parts == 1) return values_.push_back(out);
    const Port chunk =
        add(Chunk{std::vector(parts, width), below(2) == 0}, {out}, lanes, parts * width);
    for (size_t i = 0; i < parts; ++i) values_.push_back({chunk.kernel, i});
  }

  void grow() {
    switch (below(5)) {
      case 0:
        return values_.push_back(add(Normalise{width >> below(5), 1}, {any_value()}));
      case 1:
        return values_.push_back(add(Centre{}, {any_value()}));
      case 2:
        return values_.push_back(
            add(Rotate{64}, {any_value(), constant(Tensor::Kind::turns, Element::turn, 32)}));
      case 3:
        return add_product();
      default:
        const Port first = any_value();
        return values_.push_back(sum(first, any_value()));
    }
  }

  uint64_t seed_;
  uint64_t draws_ = 0;
  bool is_in_head_ = false;
  std::vector<Port> values_;
};

TEST(Fifos, AThousandRandomGraphsFinishOnceTheyAreSized) {
  size_t deadlocks_before = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Design design = RandomDesign(seed).design;
    deadlocks_before += !deadlock_at(network_of(design), 1).empty();
    size_fifos(design, {.is_conservative = seed % 2 == 0});
    // Sizing saw one row, and another memory.
    Network network = network_of(design);
    network.memory.latency = 10 + seed % 500;
    const Outcome outcome = simulate(network, {2, 2, 1});
    ASSERT_TRUE(outcome.deadlock.empty()) << seed << ": " << describe(network, outcome.deadlock);
    ASSERT_GT(outcome.cycles, 4 * network.memory.latency);
  }
  EXPECT_GT(deadlocks_before, 500);
}

// A fork feeds a join directly, and through an actor that takes all 64 tokens before it gives any.
Network diamond() {
  const Count row{64};
  return {.actors = {{"fork", row, 0, {}, {{0}, {1}}},
                     {"reduce", {128}, 3, {{0, {128}, {0}, row}}, {{2, {128}, row, {128}}}},
                     {"join", row, 0, {{1}, {2}}, {}}},
          .links = {{.name = "into", .can_be_sized = true},
                    {.name = "bypass", .can_be_sized = true},
                    {.name = "out", .can_be_sized = true}}};
}

TEST(Fifos, AnUndersizedOneIsANamedCycle) {
  Network network = diamond();
  network.links[1].depth = 63;
  EXPECT_EQ(describe(network, deadlock_at(network, 1)),
            "each of fork -> join -> reduce -> fork waits for the next, and these FIFOs are full: "
            "bypass=63");
  network.links[1].depth = 64;
  EXPECT_THAT(deadlock_at(network, 1), testing::IsEmpty());
}

TEST(Fifos, TheLinearProgramAloneSizesABypass) {
  Network network = diamond();
  size_links(network, 1, false);
  EXPECT_EQ(network.links[0].depth, 2);
  EXPECT_EQ(network.links[1].depth, 64);
  EXPECT_EQ(network.links[2].depth, 2);
}

TEST(Fifos, DepthsFollowTheMethodsFormulas) {
  // The producer ends at cycle 109, when a consumer that began at 10 has taken 24.
  EXPECT_EQ(depth_for({100, 10, 1, 4, 10}), 76);
  // Fifteen tokens come before a faster consumer begins.
  EXPECT_EQ(depth_for({100, 10, 4, 1, 70}), 15);
  EXPECT_EQ(depth_for({100, 10, 4, 1, 10}), 2);
  EXPECT_EQ(depth_for({100, 10, 1, 4, 5000}), 100);
}

}  // namespace
}  // namespace sluice::dataflow
