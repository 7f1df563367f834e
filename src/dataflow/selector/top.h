#pragma once

#include "dataflow/emit/verilog.h"
#include "dataflow/selector/shape.h"

namespace sluice::dataflow {

// The body of a selector's top level. Its ID register will hold `identity`.
Verilog selector_top(const SelectorShape& shape, uint32_t identity);

// As many lanes as fit the board, and then as much of the index on the chip as fits beside them.
// Fails, naming the resource, if one lane does not.
SelectorShape fit_selector(const SelectorNeeds& needs, const Board& board);

}  // namespace sluice::dataflow
