#include "plan/estimate.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "eval/prompt_reader.h"
#include "plan/guess.h"
#include "runtime/demand.h"
#include "support/tiny_model.h"

namespace sluice::plan {
namespace {

Hardware roomy_cpu() {
  Hardware hardware = guessed_cpu("avx2", 2);
  hardware.memory = uint64_t{1} << 34;
  return hardware;
}

// Adds up the arithmetic of the rows that the engine really asks for, one by one.
class CountingExecutor final : public Executor {
 public:
  CountingExecutor(const Graph& graph, Executor& inner) : graph_(graph), inner_(inner) {}

  std::span<const float> run(const Batch& batch) override {
    const Demand demand(graph_, batch);
    const RowGroup& group = batch.groups.at(0);
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const Node& node = graph_.nodes[id];
      const RowWork work = row_work(graph_, node);
      for (size_t row = group.rows() - demand.rows(id, 0); row < group.rows(); ++row) {
        for (const auto& matrix : work.matrices) flops += 2 * work.used_share * matrix.weights;
        flops += work.recurrent_flops;
        if (work.flops_a_slot == 0) continue;
        const size_t slot = group.layers[*node.layer].slots[row];
        flops +=
            work.flops_a_slot * (slot + 1 - graph_.layers[*node.layer].cache.first_visible(slot));
      }
    }
    return inner_.run(batch);
  }
  std::span<const float> attention_shares() const override { return inner_.attention_shares(); }
  void fill_page(size_t, PageId, std::span<const float>) override {}
  std::span<const std::vector<float>> glimpses() const override { return inner_.glimpses(); }
  const PageLayout& layout() const override { return inner_.layout(); }
  void export_page(PageId, std::span<std::byte>) const override {}
  void import_page(PageId, std::span<const std::byte>) override {}

  double flops = 0;

 private:
  const Graph& graph_;
  Executor& inner_;
};

// The predicted arithmetic of a prompt over the counted.
double flops_ratio(const TinyModel& model, size_t tokens, const Prefill& prefill) {
  const auto inner = model.on_cpu();
  CountingExecutor counter(model.graph, *inner);
  PagePool pool(counter, test_pages);
  const ExecutorSettings settings{.max_rows = 48};
  const PromptReader reader({model.graph, counter, settings}, pool, model.random_tokens(1, tokens),
                            prefill);
  Job job{.prompt = tokens, .context = tokens, .chunk = 48};
  if (prefill.mode == PrefillMode::sparse) {
    job.kept = reader.survival().kept;
    job.scoring_rows = kept_edge;
    EXPECT_LT(job.kept.back(), tokens * 0.8);
  }
  return estimate(model.graph, roomy_cpu(), job).prefill.total.flops / counter.flops;
}

TEST(Estimate, CountsTheArithmeticThatTheEngineAsksFor) {
  for (const char* name :
       {"llama", "gemma3", "gemma4", "gpt_oss", "gpt2", "mistral", "qwen3_moe", "qwen3_next"})
    EXPECT_NEAR(flops_ratio(TinyModel(name), 110, {}), 1, 1e-9) << name;
}

// Survivors need not lie evenly among the slots of a drop layer, as the plan takes them to.
TEST(Estimate, ComesCloseToTheArithmeticOfASparsePrompt) {
  TinyModel model("qwen3");
  model.graph.drop_layers = {0};
  EXPECT_NEAR(flops_ratio(model, 1500, {PrefillMode::sparse, 0.3}), 1, 0.05);
}

TEST(Cost, IsTheLongerOfReadingAndArithmeticWhereTheyOverlap) {
  Hardware hardware{.bandwidth = 1e9,
                    .compute = FormatRates(4e9),
                    .recurrence = 1,
                    .elementwise = 1,
                    .op_overhead = 1e-3};
  const RowWork product{.matrices = {{Format::f16, 1e6}}};
  EXPECT_DOUBLE_EQ(cost_of(product, {.each = 1}, Format::f16, hardware).seconds(), 3e-3);
  EXPECT_DOUBLE_EQ(cost_of(product, {.each = 10}, Format::f16, hardware).seconds(), 6e-3);
  hardware.overlap = 0;
  const Cost cost = cost_of(product, {.each = 10}, Format::f16, hardware);
  EXPECT_DOUBLE_EQ(cost.seconds(), 8e-3);
  EXPECT_EQ(cost.bound(), "compute");
}

TEST(Cost, ReadsOnlyTheExpertsThatRowsChoose) {
  const RowWork experts{.matrices = {{Format::f32, 1000}}, .used_share = 0.25};
  const auto bytes = [&](double rows) {
    return cost_of(experts, {rows}, Format::f16, roomy_cpu()).bytes;
  };
  EXPECT_DOUBLE_EQ(bytes(1), 1000);
  EXPECT_DOUBLE_EQ(bytes(2), 1750);
  EXPECT_NEAR(bytes(100), 4000, 1e-3);
}

RC_GTEST_PROP(Estimate, TheLargestContextFitsAndOneMoreTokenDoesNot, ()) {
  static const TinyModel models[] = {TinyModel("llama"), TinyModel("gemma3"), TinyModel("qwen3_5")};
  Graph graph = models[*rc::gen::inRange(0, 3)].graph;
  graph.trained_context = 1 << 24;
  Hardware hardware = roomy_cpu();
  hardware.memory = *rc::gen::inRange<uint64_t>(60 << 20, 200 << 20);
  Job job{.batch = *rc::gen::inRange<size_t>(1, 9), .context = 1};
  job.context = estimate(graph, hardware, job).largest_context;
  RC_ASSERT(estimate(graph, hardware, job).fits);
  ++job.context;
  RC_ASSERT(!estimate(graph, hardware, job).fits);
}

RC_GTEST_PROP(Estimate, DecodingIsSlowerDeeperAndFasterInALargerBatch, ()) {
  static const TinyModel model("qwen3_moe");
  const Job job{.generate = 8,
                .depth = *rc::gen::inRange<size_t>(0, 100000),
                .batch = *rc::gen::inRange<size_t>(1, 64)};
  const auto rate = [&](size_t deeper, size_t wider) {
    Job changed = job;
    changed.depth += deeper;
    changed.batch += wider;
    return estimate(model.graph, roomy_cpu(), changed).decode_tokens_per_s;
  };
  RC_ASSERT(rate(1, 0) < rate(0, 0));
  RC_ASSERT(rate(0, 1) > rate(0, 0));
}

}  // namespace
}  // namespace sluice::plan
