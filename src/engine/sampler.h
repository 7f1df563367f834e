#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/token.h"

namespace sluice {

// Applied in this order, as `transformers` does.
struct Sampling {
  double repetition_penalty = 1;
  double temperature = 0;  // 0 is greedy
  size_t top_k = 0;        // 0 keeps all
  double top_p = 1;
  double min_p = 0;
  uint64_t seed = 0;
};

// The log of the sum of the logits' exponentials. Fails if they are not finite.
double log_normaliser(std::span<const float> logits);

// The token that follows `history`. Its random number comes from the seed and the history's
// length alone, and ties go to the lower id.
Token sample(std::span<const float> logits, const Sampling& settings,
             std::span<const Token> history);

}  // namespace sluice
