#pragma once

#include "dataflow/design.h"

namespace sluice {

// What a design does while it decodes a token.
struct DesignActivity {
  std::vector<double> busy;  // for each kernel, its share of the time
  dataflow::KernelId bottleneck;
  size_t slot;
  double tokens_per_s;
};

// The kernels and their streams as SVG, from the top down.
std::string drawing_of(const dataflow::Design& design, const DesignActivity& activity);

}  // namespace sluice
