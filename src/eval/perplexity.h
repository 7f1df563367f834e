#pragma once

#include <functional>
#include <optional>
#include <span>

#include "engine/prefill.h"
#include "eval/subject.h"

namespace sluice {

struct Perplexity {
  double perplexity = 0;
  std::optional<double> kl;  // the mean of KL(baseline || model), in nats
  size_t scored_tokens = 0;
  std::vector<double> by_window;
};

// Cuts the tokens into windows, drops the remainder, and scores the second half of each window. If
// there is a `bos`, it replaces each window's first token. This is llama.cpp's method, so that
// figures can be compared. The first half is read as `prefill` says, and densely by the baseline.
Perplexity measure_perplexity(const Subject& model, const Prefill& prefill, const Subject* baseline,
                              std::span<const Token> tokens, size_t window,
                              std::optional<Token> bos,
                              const std::function<void(size_t done, size_t total)>& progress);

}  // namespace sluice
