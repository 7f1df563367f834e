#pragma once

#include "cli/commands.h"

namespace sluice::cli {

// Runs the command, or under mpirun this rank's part of it. Returns the exit status.
int run_on_ranks(Arguments arguments);

}  // namespace sluice::cli
