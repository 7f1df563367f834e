#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/ranks.h"

namespace sluice::parallel {

// A rank that has given no sign of life for so long is lost, and the job ends.
constexpr int patience_seconds = 15;

// The ranks of one job. Any thread may use it, but only one at a time. Once a rank is lost,
// exchange() throws, and the process is ended a second later.
class World : public Ranks {
 public:
  // Such as "rank 1 (garage)".
  virtual std::string name(size_t rank) const = 0;

  // For a rank that has fallen out of step with the others, which counts as losing it.
  virtual void abandon(const std::string& reason) = 0;

  // All ranks call it when the job has gone well.
  virtual void finish() = 0;
};

using LossReporter = std::function<void(std::string_view message)>;

// What mpirun tells each process that it starts.
struct Launch {
  size_t ranks;
  size_t local_ranks;  // on this machine
  size_t local_rank;
  std::optional<pid_t> launcher;  // mpirun, or on another machine its daemon

  // Nothing without mpirun.
  static std::optional<Launch> of_this_process();
};

// What libsluice_mpi.so gives.
using OpenMpiWorld = World*(const Launch& launch, const LossReporter& report);

// Loads MPI. `report` is told of a loss, just before the process ends.
std::unique_ptr<World> join_world(const Launch& launch, const LossReporter& report);

}  // namespace sluice::parallel
