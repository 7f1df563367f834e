#include "eval/prompt_reader.h"

#include "base/stopwatch.h"

namespace sluice {

PromptReader::PromptReader(const Subject& subject, PagePool& pool, std::span<const Token> tokens,
                           const Prefill& prefill)
    : sparse_(sparse_prompt(prefill, tokens.size())),
      reading_(subject.graph, pool, sparse_ ? &*sparse_ : nullptr) {
  for (Stretch next = reading_.next(tokens); next.rows > 0; next = reading_.next(tokens)) {
    const Stopwatch watch;
    logits_ = subject.executor.run(
        {{reading_.take(tokens, std::min(next.rows, subject.settings.max_rows))}});
    std::span<const float> shares = subject.executor.attention_shares();
    reading_.finish(shares);
    const double seconds = watch.seconds();
    seconds_ += seconds;
    if (next.kind == Stretch::Kind::scoring) scoring_seconds_ += seconds;
  }
}

Survival PromptReader::survival() const {
  if (reading_.survival()) return *reading_.survival();
  const size_t layers = reading_.sequence().graph().layers.size();
  const size_t tokens = reading_.sequence().tokens().size();
  return {std::vector<uint16_t>(tokens, layers), std::vector(layers, tokens)};
}

}  // namespace sluice
