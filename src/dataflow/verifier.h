#pragma once

#include "dataflow/design.h"

namespace sluice::dataflow {

// Throws std::logic_error, naming the stream, unless the types are as the last pass must leave
// them.
void verify(const Design& design);

}  // namespace sluice::dataflow
