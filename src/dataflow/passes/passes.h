#pragma once

#include <map>

#include "dataflow/design.h"

// The passes in their order. Each takes the design that the one before has left.
namespace sluice::dataflow {

// A design that takes more of a resource than this is hard to route.
constexpr double usable_share = 0.75;

struct Tiling {
  double budget = 0;                        // the share of each resource that kernels may take
  std::vector<std::string> outer_reducers;  // the products that have their reductions outside
  size_t span = 1;                          // slots that a typical row sees
};

// Fuses pointwise kernels, and sets loop orders and lanes.
void tile(Design& design, const Tiling& tiling);

// Groups kernels whose converters fit in `converter_bytes`, and joins each group's streams.
void fuse(Design& design, uint64_t converter_bytes);

// Lays the tensors out in external memory, and joins their movers. Fails if they do not fit.
void make_movers(Design& design);

struct FifoSizing {
  bool is_conservative = false;
  size_t span = 1;
  std::map<std::string, size_t> fixed;  // depths that the user has set
};

// Fails, naming the cycle, if a depth that the user has set makes a deadlock.
void size_fifos(Design& design, const FifoSizing& sizing);

// Gives each buffer its kind of RAM, and each kernel its die.
void allocate(Design& design);

}  // namespace sluice::dataflow
