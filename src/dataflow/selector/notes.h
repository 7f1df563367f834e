#pragma once

#include "dataflow/manifest.h"

namespace sluice::dataflow {

// A selector's registers.md.
std::string selector_register_map(const Manifest& manifest);

}  // namespace sluice::dataflow
