#pragma once

#include <functional>
#include <map>

#include "dataflow/design.h"
#include "dataflow/launch.h"

// The cycles of whole workloads, from short launches.
namespace sluice::dataflow {

// Runs a launch, in the token-level simulation or in the RTL, and returns its cycles.
using Timer = std::function<uint64_t(const Launch&)>;

Timer predictor(const Design& design);

// Times a few layers, a few rows and the head, and scales them.
class Stopclock {
 public:
  Stopclock(Layers layers, Timer timer) : layers_(std::move(layers)), timer_(std::move(timer)) {}

  uint64_t cycles(const Launch& launch);

  // To read a prompt and give the first token's logits.
  double prefill_cycles(size_t prompt);

  // The mean for a token, while `generate` are written after the prompt.
  double decode_cycles(size_t prompt, size_t generate);

 private:
  double timed(const Launch& launch);

  Layers layers_;
  Timer timer_;
  std::map<Launch, uint64_t> known_;
};

}  // namespace sluice::dataflow
