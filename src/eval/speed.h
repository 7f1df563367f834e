#pragma once

#include <algorithm>

#include "engine/prefill.h"
#include "eval/subject.h"

namespace sluice {

struct Workload {
  size_t prompt = 512;    // tokens that each sequence reads from an empty cache
  size_t generate = 128;  // tokens that each sequence decodes, starting at `depth`
  size_t depth = 0;
  size_t batch = 1;  // sequences
  size_t repeat = 3;
  Prefill prefill;
  std::vector<Token> text;  // at least `prompt` tokens to read in place of seeded ones

  size_t context() const { return std::max(prompt, generate > 0 ? depth + generate : 0); }
};

// Medians of tokens a second over all sequences; zero for a phase that was skipped.
struct Speed {
  double prefill = 0;
  double decode = 0;
  std::vector<size_t> kept;  // for each layer, the prompt's tokens that entered it
};

// Runs tokens through the executor. Nothing is tokenised or sampled.
Speed measure_speed(const Subject& subject, const Workload& workload);

}  // namespace sluice
