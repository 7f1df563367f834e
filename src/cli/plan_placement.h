#pragma once

#include "cli/commands.h"

namespace sluice::cli {

// Whether --hardware names a host and a board, as mi210+u55c does.
bool names_a_pair(const std::string& device);

void show_placement(const Arguments& arguments);

}  // namespace sluice::cli
