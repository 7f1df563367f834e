#pragma once

#include "dataflow/emit/verilog.h"

namespace sluice::dataflow {

// The body of a model's top level. Its ID register will hold `identity`.
Verilog top_of(const Design& design, uint32_t identity);

}  // namespace sluice::dataflow
