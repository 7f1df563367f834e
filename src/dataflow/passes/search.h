#pragma once

#include <functional>

#include "dataflow/passes/passes.h"

namespace sluice::dataflow {

struct SearchSettings {
  size_t slot = 0;  // of the row whose time is to be least
  std::optional<uint64_t> converter_bytes;
  std::map<std::string, size_t> fifo_depths;

  // Sees the chosen design after each pass.
  std::function<void(const Design&)> on_pass;
  std::function<void(size_t tried)> on_candidate;
};

struct Candidate {
  Tiling tiling;
  uint64_t converter_bytes = 0;
  bool is_conservative = false;
  uint64_t cycles = 0;  // to decode a token
  Resources resources;
  double fullness = 0;  // the share of the scarcest resource
};

struct Searched {
  Design design;
  std::vector<Candidate> pareto;  // of those that fit, from the smallest to the chosen one
};

// Runs the other passes on a lowered design, with many settings. Fails, naming the resource, if no
// result fits.
Searched search(const Design& lowered, const SearchSettings& settings);

}  // namespace sluice::dataflow
