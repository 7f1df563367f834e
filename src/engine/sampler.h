#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/token.h"

namespace sluice {

// Applied in this order, as `transformers` does.
struct Sampling {
  std::vector<std::pair<Token, float>> logit_bias;
  double repetition_penalty = 1;  // on the prompt's tokens too
  double presence_penalty = 0;
  double frequency_penalty = 0;
  double temperature = 0;  // 0 is greedy
  size_t top_k = 0;        // 0 keeps all
  double top_p = 1;
  double min_p = 0;
  uint64_t seed = 0;
  size_t repetition_window = SIZE_MAX;  // the last tokens, which alone get that penalty
};

// Fails if they are not finite.
void check_logits(std::span<const float> logits);

// The log of the sum of the logits' exponentials. It checks them too.
double log_normaliser(std::span<const float> logits);

// Of their softmax, in nats.
double entropy(std::span<const float> logits);

// The `count` best tokens, best first.
std::vector<Token> likeliest(std::span<const float> logits, size_t count);

// The token that follows `history`, which ends with `generated` tokens of the answer. Its random
// number comes from the seed and the history's length alone, and ties go to the lower id.
Token sample(std::span<const float> logits, const Sampling& settings,
             std::span<const Token> history, size_t generated = 0);

}  // namespace sluice
