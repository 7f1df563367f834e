#pragma once

#include "dataflow/design.h"

namespace sluice::dataflow {

// Puts forks and converters wherever a producer's type is not its consumer's. Consumers that need
// the same type share its converters. Streams of movers wait until those have been placed.
void connect(Design& design);

}  // namespace sluice::dataflow
