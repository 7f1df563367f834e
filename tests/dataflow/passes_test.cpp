#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "dataflow/emit/resources.h"
#include "dataflow/figures.h"
#include "dataflow/lower.h"
#include "dataflow/passes/search.h"
#include "dataflow/signature.h"
#include "dataflow/timing.h"
#include "dataflow/verifier.h"
#include "models/families.h"
#include "models/quantisation.h"
#include "plan/devices.h"
#include "support/tiny_model.h"

namespace sluice::dataflow {
namespace {

using testing::HasSubstr;

Design on_board(const Graph& graph, const std::string& board, size_t context) {
  const plan::Hardware hardware = plan::open_hardware(board);
  Design design = lower(with_hardware_formats(graph), context);
  design.board = {hardware.name, hardware.fabric.value(), hardware.usable_memory(), 250e6};
  return design;
}

Design tiny(const std::string& name) {
  return on_board(TinyModel(name, "q4_0").graph, "kv260", 256);
}

// A small vocabulary keeps the head's simulation short.
Design gpt2_medium(const std::string& board) {
  const Json config = {{"model_type", "gpt2"},
                       {"n_layer", 24},
                       {"n_embd", 1024},
                       {"n_head", 16},
                       {"vocab_size", 1024}};
  return on_board(quantised(build_graph({config, "config"}), "q4_0"), board, 1024);
}

Kernel& named(Design& design, std::string_view name) {
  return design.kernels.at(std::ranges::find(design.kernels, name, &Kernel::name) -
                           design.kernels.begin());
}

TEST(Tile, FusesPointwiseChains) {
  using Step = Pointwise::Step;
  Design design = tiny("gpt2");
  tile(design, {});
  EXPECT_THAT(named(design, "activate").as<Pointwise>()->steps,
              testing::ElementsAre(Step::add, Step::activate));
  EXPECT_THAT(named(design, "ln_1_add").as<Pointwise>()->steps,
              testing::ElementsAre(Step::multiply, Step::add_last));
}

TEST(Tile, WidensProductsUpToTheBudgetOrTheMemoryBus) {
  const auto lanes_at = [](double budget) {
    Design design = gpt2_medium("u55c");
    tile(design, {.budget = budget});
    return named(design, "c_fc").lanes;
  };
  EXPECT_EQ(lanes_at(0), 2);
  EXPECT_THAT(lanes_at(0.15), testing::AllOf(testing::Gt(2), testing::Lt(64)));
  EXPECT_EQ(lanes_at(10), 64);
}

TEST(Fuse, CutsAGroupWhereAConverterDoesNotFit) {
  const auto fused = [](uint64_t bytes) {
    Design design = tiny("llama");
    tile(design, {});
    fuse(design, bytes);
    make_movers(design);
    verify(design);
    return design;
  };
  Design whole = fused(1 << 20);
  Design cut = fused(0);
  EXPECT_EQ(named(whole, "down_proj").group, named(whole, "q_k_v_proj").group);
  EXPECT_GT(named(cut, "down_proj").group, named(cut, "gate_up_proj").group);
  EXPECT_TRUE(whole.kernels[named(whole, "down_proj").inputs[0].from.kernel].as<Convert>());
  EXPECT_TRUE(cut.kernels[named(cut, "down_proj").inputs[0].from.kernel].as<Load>());
}

TEST(Verifier, NamesAStreamWhoseEndsDisagree) {
  Design design = search(tiny("llama"), {}).design;
  named(design, "add").lanes *= 2;
  EXPECT_THAT([&] { verify(design); },
              testing::ThrowsMessage<std::logic_error>(HasSubstr("add_in0")));
}

TEST(Search, FitsGpt2MediumOnThreeDiesAndKeepsTensorsApart) {
  const auto [design, pareto] = search(gpt2_medium("u55c"), {.slot = 256});
  const Resources& board = design.board.fabric.resources;
  for (const Resources& die : resources_by_die(design)) {
    EXPECT_TRUE(die.fits_in(board * (usable_share / 3)));
    EXPECT_GT(die.dsps, 0);
  }
  Design dealt = design;
  for (KernelId id = 0; id < dealt.kernels.size(); ++id) dealt.kernels[id].die = id % 3;
  EXPECT_LT(2 * crossing_bits(design), crossing_bits(dealt));

  ASSERT_GT(pareto.size(), 3);
  for (size_t i = 1; i < pareto.size(); ++i) {
    EXPECT_LT(pareto[i].cycles, pareto[i - 1].cycles);
    EXPECT_GT(pareto[i].fullness, pareto[i - 1].fullness);
  }

  for (const Tensor& a : design.tensors) {
    for (const Tensor& b : design.tensors) {
      EXPECT_TRUE(&a == &b || a.place.end <= b.place.base || b.place.end <= a.place.base ||
                  a.place.first_channel + a.place.channels <= b.place.first_channel ||
                  b.place.first_channel + b.place.channels <= a.place.first_channel)
          << a.name << " and " << b.name;
    }
  }
}

TEST(Search, NamesTheResourceThatIsLacking) {
  for (const auto& [name, key, member] : std::span(plan::resource_kinds).first(3)) {
    Design design = tiny("gpt2");
    design.board.fabric.resources.*member = 100;
    EXPECT_THAT([&] { search(design, {}); }, fails_with(name));
  }
  Design design = tiny("gpt2");
  design.board.memory = 100'000;
  EXPECT_THAT([&] { search(design, {}); }, fails_with("external memory"));
}

TEST(Stopclock, ScalesShortLaunchesToWholeOnes) {
  Design lowered = tiny("gemma3");
  lowered.layers.is_local = {true, true, true, false, true, true, false, true};
  const Design design = search(lowered, {.slot = 128}).design;
  const Timer timer = predictor(design);
  for (const Launch& launch :
       {Launch{8, 1, 1, 200}, {8, 32, 1, 0}, {8, 32, 0, 200}, {8, 5, 1, 30}}) {
    const auto whole = static_cast<double>(timer(launch));
    EXPECT_NEAR(Stopclock(design.layers, timer).cycles(launch), whole, 0.04 * whole);
  }
}

}  // namespace
}  // namespace sluice::dataflow
