#include "engine/pacer.h"

#include <algorithm>
#include <cmath>

#include "plan/cost.h"
#include "plan/guess.h"

namespace sluice {

// The same on every machine, so that `--prefill auto` makes the same choice everywhere.
RowCost::RowCost(const Graph& graph) {
  plan::Hardware cpu = plan::guessed_cpu("avx512", 1);
  // A chunk's rows share the reading of the weights.
  cpu.bandwidth = plan::unbounded;
  cpu.op_overhead = 0;
  for (const Layer& layer : graph.layers) layers_.push_back({layer.cache});
  for (const Node& node : graph.nodes) {
    const plan::Cost cost = plan::cost_of(row_work(graph, node), {.slots = 1}, Format::f16, cpu);
    if (!node.layer || borrows(node)) {
      logits_ += cost.seconds(plan::Cause::compute);
      continue;
    }
    layers_[*node.layer].a_slot += cost.seconds(plan::Cause::attention);
    layers_[*node.layer].fixed += cost.seconds() - cost.seconds(plan::Cause::attention);
  }
  const double unit = at(0, {0, layers_.size()});
  for (LayerCost& cost : layers_) {
    cost.fixed /= unit;
    cost.a_slot /= unit;
  }
  logits_ /= unit;
}

double RowCost::at(size_t slot, LayerRange layers) const {
  double cost = 0;
  for (size_t i = layers.begin; i < layers.end; ++i)
    cost += layers_[i].fixed + layers_[i].a_slot * (slot - layers_[i].shape.first_visible(slot));
  return cost;
}

double RowCost::of_row(const Stretch& stretch, size_t row) const {
  const size_t next = stretch.layers.begin;
  return at(stretch.first_slot + row, stretch.layers) +
         (stretch.entry_slots > 0 ? at(stretch.entry_slots, {next - 1, next}) : 0);
}

double RowCost::of_slots(size_t begin, size_t end, LayerRange layers) const {
  return begin < end ? (end - begin) * at((begin + end) / 2, layers) : 0;
}

// A slow step is believed at once, and a fast one by degrees.
void Pacer::observe(double work, double seconds) {
  const double latest = seconds / work;
  seconds_per_work_ = std::max(latest, 0.3 * latest + 0.7 * seconds_per_work_.value_or(latest));
}

std::optional<double> Countdown::seconds_left(double work, double work_left, double step_seconds) {
  const double elapsed = since_last_ ? since_last_->seconds() : step_seconds;
  since_last_.emplace();
  // A step that only took from the cache says nothing of the speed.
  if (work > 0) {
    const double kept = std::exp(-elapsed / memory_seconds);
    seconds_ = kept * seconds_ + elapsed;
    work_ = kept * work_ + work;
  }
  if (work_ == 0) return std::nullopt;
  return work_left * seconds_ / work_;
}

}  // namespace sluice
