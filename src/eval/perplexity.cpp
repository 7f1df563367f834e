#include "eval/perplexity.h"

#include <algorithm>
#include <cmath>

#include "engine/sampler.h"
#include "engine/sequence.h"

namespace sluice {
namespace {

// A row of logits can take a megabyte.
constexpr size_t scored_rows_a_step = 32;

class Reader {
 public:
  explicit Reader(const Subject& subject)
      : executor_(subject.executor),
        pool_(subject.settings.pages),
        sequence_(subject.graph, pool_) {}

  void restart() { sequence_.clear(); }
  std::span<const float> read(std::span<const Token> tokens, bool scored) {
    return executor_.run({{sequence_.extend(tokens, scored ? tokens.size() : 0)}});
  }

 private:
  Executor& executor_;
  PagePool pool_;
  Sequence sequence_;
};

double divergence(std::span<const float> baseline, std::span<const float> logits) {
  const double baseline_normaliser = log_normaliser(baseline);
  const double normaliser = log_normaliser(logits);
  double total = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    const double wanted = baseline[i] - baseline_normaliser;
    total += std::exp(wanted) * (wanted - (logits[i] - normaliser));
  }
  return total;
}

}  // namespace

Perplexity measure_perplexity(const Subject& model, const Subject* baseline,
                              std::span<const Token> tokens, size_t window,
                              std::optional<Token> bos,
                              const std::function<void(size_t, size_t)>& progress) {
  const size_t vocabulary = model.graph.vocabulary();
  const size_t windows = tokens.size() / window;
  Reader reader(model);
  std::optional<Reader> baseline_reader;
  if (baseline) baseline_reader.emplace(*baseline);
  double surprise = 0;
  double kl = 0;
  size_t count = 0;
  for (size_t w = 0; w < windows; ++w) {
    std::vector text(tokens.begin() + w * window, tokens.begin() + (w + 1) * window);
    text[0] = bos.value_or(text[0]);
    reader.restart();
    if (baseline) baseline_reader->restart();
    for (size_t at = 0, rows = 0; at < window - 1; at += rows) {
      const bool scored = at >= window / 2;
      rows = std::min(model.settings.max_rows,
                      scored ? std::min(scored_rows_a_step, window - 1 - at) : window / 2 - at);
      const auto piece = std::span(text).subspan(at, rows);
      const auto logits = reader.read(piece, scored);
      const auto wanted = baseline ? baseline_reader->read(piece, scored) : logits;
      for (size_t row = 0; scored && row < rows; ++row, ++count) {
        const auto ours = logits.subspan(row * vocabulary, vocabulary);
        surprise += log_normaliser(ours) - ours[text[at + row + 1]];
        if (baseline) kl += divergence(wanted.subspan(row * vocabulary, vocabulary), ours);
      }
    }
    progress(w + 1, windows);
  }
  return {std::exp(surprise / count), baseline ? std::optional(kl / count) : std::nullopt, count,
          windows};
}

}  // namespace sluice
