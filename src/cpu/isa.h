#pragma once

#include <string_view>
#include <vector>

#include "cpu/kernels/kernels.h"

namespace sluice::cpu {

struct Isa {
  std::string_view name;
  const Kernels* kernels;
};

// The instruction sets that this processor can run, narrowest first.
std::vector<Isa> runnable_isas();

// The one that SLUICE_ISA names, or else the widest.
Isa chosen_isa();

}  // namespace sluice::cpu
