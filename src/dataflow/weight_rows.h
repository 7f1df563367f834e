#pragma once

#include "dataflow/arithmetic.h"
#include "runtime/weight_source.h"

namespace sluice::dataflow {

// All of them, in the weight's format.
std::vector<std::byte> read_rows(const WeightSource& source, const Weight& weight);

std::vector<Fixed> read_vector(const WeightSource& source, const Weight& weight, float offset);

}  // namespace sluice::dataflow
