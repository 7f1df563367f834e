#pragma once

#include <bitset>

#include "plan/cost.h"

// Which of a method's four steps should run on a board beside the host.
namespace sluice::plan {

constexpr size_t placed_steps = 4;
using StepSet = std::bitset<placed_steps>;  // by MemoryStep

// Assumed: what any transfer over PCIe takes, with the waiting for it.
constexpr double link_latency = 5e-6;

struct Pair {
  Hardware host;
  Hardware board;
};

// One unit of a method's work: a step of decoding, or a batch of requests.
struct Pipeline {
  struct Step {
    Cost on_host;
    double board_seconds = 0;
    double board_bytes = 0;   // that it needs there, beside a copy of the model
    bool runs_model = false;  // and so needs one
  };

  // So many transfers, if the two ends are on different devices.
  struct Flow {
    MemoryStep from;
    MemoryStep to;
    double bytes;
    double times;
  };

  Step& operator[](MemoryStep step) { return steps[static_cast<size_t>(step)]; }

  std::array<Step, placed_steps + 1> steps;  // the rest of the model stays on the host
  std::vector<Flow> flows;
  StepSet offloaded;  // by --offload
  double model_bytes = 0;
  bool fits_host = false;
  bool fits_design = true;
};

struct Assignment {
  StepSet on_board;
  double seconds = 0;
  double transfer_seconds = 0;  // of those
  double joules = 0;
  bool fits = false;
  bool is_built = false;  // Sluice can run it
};

enum class Goal : uint8_t { time, energy };

inline double cost_for(Goal goal, const Assignment& assignment) {
  return goal == Goal::time ? assignment.seconds : assignment.joules;
}

struct Placement {
  std::vector<Assignment> assignments;  // by the number of their StepSet
  StepSet offloaded;

  const Assignment& alone() const { return assignments[0]; }
  const Assignment& together() const { return assignments[offloaded.to_ulong()]; }
  double gain(Goal goal) const { return cost_for(goal, alone()) / cost_for(goal, together()); }
  bool pays(Goal goal) const { return together().fits && gain(goal) > 1; }
};

// The steps follow each other, so one device idles while the other works. Without any step the
// board draws nothing.
Placement place(const Pipeline& pipeline, const Pair& pair);

}  // namespace sluice::plan
