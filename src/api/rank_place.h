#pragma once

#include "parallel/world.h"
#include "sluice/options.h"

namespace sluice {

// Gives a rank its part of its machine's cores, and a GPU of its own. No other thread may be
// running yet. Fails for options that cannot work across ranks.
void take_place(const parallel::Launch& launch, ModelOptions& options);

}  // namespace sluice
