#pragma once

#include <array>
#include <map>

#include "graph/work.h"
#include "plan/hardware.h"

namespace sluice::plan {

// What time is spent on. Each but the last is named after the hardware's field that sets it.
enum class Cause : uint8_t {
  bandwidth,
  compute,
  unpack,
  attention,
  recurrence,
  elementwise,
  op_overhead,
  network
};

constexpr std::array cause_names = {"bandwidth",  "compute",     "unpack",      "attention",
                                    "recurrence", "elementwise", "op_overhead", "network"};

struct Cost {
  double flops = 0;
  double bytes = 0;         // of weights, cache and state
  double busy_seconds = 0;  // of memory and of arithmetic, as if neither hid the other
  std::array<double, cause_names.size()> seconds_by_cause{};

  double& seconds(Cause cause) { return seconds_by_cause[static_cast<size_t>(cause)]; }
  double seconds(Cause cause) const { return seconds_by_cause[static_cast<size_t>(cause)]; }
  double seconds() const;

  // "memory", "compute", "overhead" or "network": whichever takes the most time.
  std::string_view bound() const;

  void add(const Cost& other, double times = 1);
};

// One step's rows at one node.
struct Rows {
  double each = 1;  // of one sequence
  double sequences = 1;
  double slots = 0;  // of the cache that a row sees, on average
  bool are_answers = false;
};

Cost cost_of(const RowWork& work, const Rows& rows, Format kv, const Hardware& hardware);

// For the rows in the slots from `begin` to `end`.
double mean_visible_slots(const Graph& graph, const Node& node, size_t begin, size_t end);

double joules_of(const Cost& cost, const Hardware& hardware);

// A phase's cost, by kind of op.
struct Phase {
  std::map<OpKind, Cost> ops;
  Cost total;

  void add(OpKind kind, const Cost& cost, double times) {
    ops[kind].add(cost, times);
    total.add(cost, times);
  }
};

}  // namespace sluice::plan
