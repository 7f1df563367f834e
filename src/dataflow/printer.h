#pragma once

#include <array>

#include "dataflow/design.h"

namespace sluice::dataflow {

constexpr std::array<std::string_view, 7> pass_names = {"lower",      "tile",     "fuse",  "movers",
                                                        "size-fifos", "allocate", "search"};

inline std::string_view name_of(Pass pass) { return pass_names[static_cast<size_t>(pass)]; }
std::string_view name_of(Ram ram);

// Such as "multiply(columns 768, bits 4, reductions inside)".
std::string describe(const Design& design, const Kernel& kernel);

// With as much as the last pass has settled.
std::string to_string(const Design& design);

}  // namespace sluice::dataflow
