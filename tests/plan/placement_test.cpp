#include "plan/placement.h"

#include <gmock/gmock.h>

namespace sluice::plan {
namespace {

constexpr size_t score_and_select = 0b0110;

Pair example_pair() {
  Pair pair{.host = {.link = 20e9, .idle_power = 10, .load_power = 10},
            .board = {.link = 10e9, .idle_power = 20, .load_power = 100}};
  pair.board.memory = 1000;
  return pair;
}

// Steps of 1, 2, 3 and 4 seconds on the host and a model of 5, and a tenth of each on the board.
Pipeline example_pipeline() {
  Pipeline pipeline{.offloaded = score_and_select, .model_bytes = 900, .fits_host = true};
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    pipeline.steps[i].on_host.seconds(Cause::compute) = i + 1.0;
    pipeline.steps[i].board_seconds = (i + 1.0) / 10;
  }
  pipeline.flows = {{MemoryStep::model, MemoryStep::score, 1e9, 2},
                    {MemoryStep::score, MemoryStep::select, 70e9, 1},
                    {MemoryStep::select, MemoryStep::apply, 0, 1000}};
  return pipeline;
}

TEST(Placement, CostsEachStepWhereItIsAndEachFlowThatCrosses) {
  const Placement placement = place(example_pipeline(), example_pair());
  ASSERT_EQ(placement.assignments.size(), 16);
  EXPECT_DOUBLE_EQ(placement.alone().seconds, 15);
  EXPECT_DOUBLE_EQ(placement.alone().joules, 150);

  const double transfers = 0.2 + 1002 * link_latency;
  const double seconds = 10 + 0.2 + transfers;
  EXPECT_NEAR(placement.together().transfer_seconds, transfers, 1e-12);
  EXPECT_NEAR(placement.together().seconds, seconds, 1e-12);
  EXPECT_NEAR(placement.together().joules, (10 + 20) * seconds + (100 - 20) * 0.2, 1e-9);
  EXPECT_TRUE(placement.pays(Goal::time));
  EXPECT_FALSE(placement.pays(Goal::energy));

  // Scoring alone must send every score back.
  EXPECT_NEAR(placement.assignments[0b0010].seconds, 13 + 0.2 + 7.2 + 3 * link_latency, 1e-12);
  EXPECT_EQ(std::ranges::count_if(placement.assignments, &Assignment::is_built), 2);
}

TEST(Placement, NeverChoosesWhatDoesNotFit) {
  Pipeline pipeline = example_pipeline();
  pipeline[MemoryStep::score].board_bytes = 200;
  pipeline[MemoryStep::apply].runs_model = true;
  const Placement placement = place(pipeline, example_pair());
  EXPECT_TRUE(placement.together().fits);
  EXPECT_TRUE(placement.assignments[0b1000].fits);
  EXPECT_FALSE(placement.assignments[0b1110].fits);

  pipeline.fits_design = false;
  EXPECT_TRUE(place(pipeline, example_pair()).alone().fits);
  EXPECT_FALSE(place(pipeline, example_pair()).pays(Goal::time));
}

}  // namespace
}  // namespace sluice::plan
