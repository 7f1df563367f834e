#include "eval/ruler/attempt.h"

#include <algorithm>
#include <cmath>

#include "eval/prompt_reader.h"

namespace sluice::ruler {
namespace {

constexpr size_t top_tokens = 32;

double divergence(std::span<const ScoredToken> top, std::span<const float> logits) {
  const double normaliser = log_normaliser(logits);
  double total = 0;
  double their_rest = 1;
  double our_rest = 1;
  for (const auto& [token, logprob] : top) {
    const double ours = logits[token] - normaliser;
    total += std::exp(logprob) * (logprob - ours);
    their_rest -= std::exp(logprob);
    our_rest -= std::exp(ours);
  }
  // Below this, the rest is rounding.
  constexpr double least = 1e-6;
  if (their_rest > least) total += their_rest * std::log(their_rest / std::max(our_rest, least));
  return total;
}

double follow(const Subject& subject, Sequence& sequence, std::span<const float> first_logits,
              const Attempt& baseline) {
  double total = divergence(baseline.top.at(0), first_logits);
  std::vector<Token> tokens;
  tokens.reserve(baseline.top.size());
  for (const auto& top : baseline.top) tokens.push_back(top.at(0).token);
  const size_t vocabulary = subject.graph.vocabulary();
  for (size_t at = 0, rows = 0; at + 1 < tokens.size(); at += rows) {
    rows = std::min({size_t{16}, subject.settings.max_rows, tokens.size() - 1 - at});
    const auto logits =
        subject.executor.run({{sequence.extend(std::span(tokens).subspan(at, rows), rows)}});
    for (size_t row = 0; row < rows; ++row)
      total += divergence(baseline.top[at + row + 1], logits.subspan(row * vocabulary, vocabulary));
  }
  return total / tokens.size();
}

}  // namespace

Attempt attempt(const Subject& subject, const Tokenizer& tokenizer, const Request& request,
                const Attempt* baseline) {
  PagePool pool(subject.executor, subject.settings.pages);
  PromptReader reader(subject, pool, request.prompt, request.prefill);
  Attempt result{.ttft_ms = 1000 * reader.seconds(),
                 .scoring_ms = 1000 * reader.scoring_seconds(),
                 .cache_bytes = pool.in_use() * pool.layout().bytes,
                 .survival = reader.survival()};
  const std::vector first_logits(reader.logits().begin(), reader.logits().end());
  if (baseline) {
    Sequence follower(subject.graph, pool);
    follower.fork(reader.sequence());
    result.kl = follow(subject, follower, first_logits, *baseline);
  }

  Request greedy = request;
  greedy.sampling = {};
  greedy.thinking_budget.reset();
  greedy.top_logprobs = baseline ? 0 : top_tokens;
  Generation generation(tokenizer, std::move(greedy));
  for (std::span<const float> logits = first_logits;;) {
    const Output output = generation.choose(logits);
    result.answer += output.text;
    if (!baseline && result.top.size() < compared_tokens) result.top.push_back(output.top);
    if (output.finish) return result;
    logits = subject.executor.run({{reader.sequence().extend({&output.chosen.token, 1}, 1)}});
  }
}

}  // namespace sluice::ruler
