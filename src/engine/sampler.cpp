#include "engine/sampler.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/math.h"
#include "base/random.h"

namespace sluice {
namespace {

// Several maxima at once, since a vocabulary is long and one comparison waits for the last.
float largest(std::span<const float> values) {
  std::array<float, 16> tops;
  tops.fill(values[0]);
  for (; values.size() >= tops.size(); values = values.subspan(tops.size())) {
    for (size_t i = 0; i < tops.size(); ++i) tops[i] = values[i] > tops[i] ? values[i] : tops[i];
  }
  for (const float value : values) tops[0] = std::max(tops[0], value);
  return std::ranges::max(tops);
}

std::vector<float> penalised(std::span<const float> logits, const Sampling& settings,
                             std::span<const Token> history, size_t generated) {
  std::vector<float> out(logits.begin(), logits.end());
  for (const auto& [token, bias] : settings.logit_bias) out[token] += bias;
  if (const auto penalty = static_cast<float>(settings.repetition_penalty); penalty != 1) {
    const std::vector<float> biased = out;
    for (const Token seen : history.last(std::min(history.size(), settings.repetition_window)))
      out[seen] = biased[seen] < 0 ? biased[seen] * penalty : biased[seen] / penalty;
  }
  std::vector<bool> present(logits.size());
  for (const Token seen : history.last(generated)) {
    out[seen] -= settings.frequency_penalty + (present[seen] ? 0 : settings.presence_penalty);
    present[seen] = true;
  }
  return out;
}

double weight_of(std::span<const Token> tokens, std::span<const float> weights) {
  double total = 0;
  for (const Token token : tokens) total += weights[token];
  return total;
}

// What top-k and top-p leave of the vocabulary.
std::vector<Token> candidates(std::span<const float> weights, double total,
                              const Sampling& settings) {
  // Tokens this light cannot add up to what top-p leaves out, so they need no sorting.
  const double floor = settings.top_k == 0 ? total * (1 - settings.top_p) / weights.size() / 2 : 0;
  std::vector<Token> tokens;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > floor) tokens.push_back(static_cast<Token>(i));
  }
  const auto heavier = [&](Token a, Token b) {
    return weights[a] != weights[b] ? weights[a] > weights[b] : a < b;
  };
  if (settings.top_k > 0) {
    const size_t kept = std::min(settings.top_k, tokens.size());
    std::ranges::partial_sort(tokens, tokens.begin() + kept, heavier);
    tokens.resize(kept);
    total = weight_of(tokens, weights);
  }
  if (settings.top_p < 1) {
    std::ranges::sort(tokens, heavier);
    size_t kept = 1;
    for (double mass = weights[tokens[0]]; kept < tokens.size() && mass < settings.top_p * total;
         ++kept) {
      mass += weights[tokens[kept]];
    }
    tokens.resize(kept);
  }
  return tokens;
}

}  // namespace

void check_logits(std::span<const float> logits) {
  int finite = 1;
  for (const float logit : logits) finite &= std::abs(logit) < 1e30f;
  if (!finite)
    fail(
        "The model gave logits that are not numbers. Its weights may be damaged; download them "
        "again.");
}

double log_normaliser(std::span<const float> logits) {
  check_logits(logits);
  const float top = largest(logits);
  std::vector<float> weights(logits.size());
  return top + logarithm(exponentials(logits, top, 1, weights));
}

double entropy(std::span<const float> logits) {
  const float top = std::ranges::max(logits);
  std::vector<float> weights(logits.size());
  const double total = exponentials(logits, top, 1, weights);
  double mean = 0;
  for (size_t i = 0; i < logits.size(); ++i) mean += weights[i] / total * (logits[i] - top);
  return logarithm(total) - mean;
}

std::vector<Token> likeliest(std::span<const float> logits, size_t count) {
  std::vector<Token> best;
  for (Token token = 0; count > 0 && token < std::ssize(logits); ++token) {
    if (best.size() == count && logits[token] <= logits[best.back()]) continue;
    best.insert(
        std::ranges::find_if(best, [&](Token kept) { return logits[kept] < logits[token]; }),
        token);
    best.resize(std::min(count, best.size()));
  }
  return best;
}

Token sample(std::span<const float> logits, const Sampling& settings,
             std::span<const Token> history, size_t generated) {
  std::vector<float> changed;
  if (settings.repetition_penalty != 1 || settings.presence_penalty != 0 ||
      settings.frequency_penalty != 0 || !settings.logit_bias.empty()) {
    changed = penalised(logits, settings, history, generated);
    logits = changed;
  }
  const float top = largest(logits);
  if (settings.temperature < 1e-30)
    return static_cast<Token>(std::ranges::find(logits, top) - logits.begin());

  std::vector<float> weights(logits.size());
  const double total =
      exponentials(logits, top, static_cast<float>(1 / settings.temperature), weights);
  std::vector<Token> tokens = candidates(weights, total, settings);
  // The best token has weight 1.
  std::erase_if(tokens, [&](Token token) { return weights[token] < settings.min_p; });
  double left = random_unit(settings.seed, history.size()) * weight_of(tokens, weights);
  for (const Token token : tokens) {
    left -= weights[token];
    if (left < 0) return token;
  }
  return tokens.back();
}

}  // namespace sluice
