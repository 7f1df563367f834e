#include "dataflow/timing.h"

#include <algorithm>

#include "base/error.h"
#include "dataflow/tokens/simulation.h"

namespace sluice::dataflow {
namespace {

// Enough to fill the block, so that more rows only add their share.
constexpr size_t sampled_rows = 8;

// The mean of a nearly straight function of the numbers below `count`, by Simpson's rule.
template <class Function>
double mean_of(size_t count, Function function) {
  const double ends = (function(0) + function(count - 1)) / 2;
  if (count <= 2) return ends;
  if (count % 2 == 0) return (ends + function(count / 2 - 1) + function(count / 2)) / 3;
  return (ends + 2 * function(count / 2)) / 3;
}

}  // namespace

Timer predictor(const Design& design) {
  return [network = network_of(design)](const Launch& launch) {
    const Outcome outcome = simulate(network, launch);
    invariant(outcome.deadlock.empty(), "a design with sized FIFOs deadlocks");
    return outcome.cycles;
  };
}

double Stopclock::timed(const Launch& launch) {
  if (!known_.contains(launch)) known_[launch] = timer_(launch);
  return static_cast<double>(known_[launch]);
}

uint64_t Stopclock::cycles(const Launch& launch) {
  const size_t rows = std::min(launch.rows, sampled_rows);
  const size_t slot = launch.first_slot + (launch.rows - rows) / 2;
  const auto through = [&](size_t layers) { return timed({layers, rows, 0, slot}); };
  const auto span = [&](size_t layer) { return layers_.span(layer, slot + rows - 1); };
  const auto added_by = [&](size_t layer) {
    size_t alike = 1;
    while (span(alike) != span(layer)) ++alike;
    return through(alike + 1) - through(alike);
  };
  const double scale = static_cast<double>(launch.rows) / rows;
  double total = through(1) + (scale - 1) * (launch.layers > 1 ? added_by(1) : through(1));
  for (size_t layer = 1; layer < launch.layers; ++layer) total += scale * added_by(layer);
  if (launch.logit_rows > 0) total += launch.logit_rows * (timed({1, 1, 1}) - timed({1, 1, 0}));
  return static_cast<uint64_t>(total);
}

double Stopclock::prefill_cycles(size_t prompt) {
  const size_t earlier = (prompt - 1) / launch_rows;
  const auto whole = [&](size_t index) {
    return static_cast<double>(cycles({layers_.count(), launch_rows, 0, index * launch_rows}));
  };
  const size_t slot = earlier * launch_rows;
  return (earlier > 0 ? earlier * mean_of(earlier, whole) : 0) +
         static_cast<double>(cycles({layers_.count(), prompt - slot, 1, slot}));
}

double Stopclock::decode_cycles(size_t prompt, size_t generate) {
  return mean_of(generate, [&](size_t index) {
    return static_cast<double>(cycles({layers_.count(), 1, 1, prompt + index}));
  });
}

}  // namespace sluice::dataflow
