#include "engine/draft_reader.h"

#include <algorithm>

#include "base/math.h"

namespace sluice {

std::span<const float> DraftReader::run(Sequence& sequence, std::span<const Token> tokens,
                                        size_t logit_rows) {
  // Models of one family pad their vocabularies differently.
  std::vector<Token> readable(tokens.begin(), tokens.end());
  for (Token& token : readable) token = std::min<size_t>(token, sequence.graph().vocabulary() - 1);
  return executor_.run({{sequence.extend(readable, logit_rows)}});
}

// The logits after the history, if it has got that far.
std::span<const float> DraftReader::catch_up(std::span<const Token> history) {
  const std::vector<Token>& read = known_.tokens();
  const auto parting = std::ranges::mismatch(read, history.first(history.size() - 1)).in1;
  if (!known_.drop_last(read.end() - parting)) known_.clear();
  const std::span<const Token> unread = history.subspan(read.size());
  const size_t rows = std::min(unread.size(), settings_.max_rows);
  return run(known_, unread.first(rows), rows == unread.size());
}

void DraftReader::guess(const Generation& generation, const Listener& listener) {
  if (generation.history().size() >= settings_.context) return;
  std::span<const float> logits = catch_up(generation.history());
  if (logits.empty()) return;
  std::vector<Token> history = generation.history();
  std::optional<Sequence> ahead;
  for (size_t guessed = 0;; ++guessed) {
    std::vector<float> padded(logits.begin(), logits.end());
    padded.resize(settings_.target_vocabulary, -1e4f);
    const double normaliser = log_normaliser(padded);
    // The target will draw the same random number, so like logits give the same token.
    const Token token =
        sample(padded, generation.sampling(), history, generation.generated() + guessed);
    history.push_back(token);
    if (!listener(token, exponential(padded[token] - normaliser)) ||
        history.size() >= settings_.context)
      return;
    if (!ahead) ahead.emplace(known_.graph(), pool_).fork(known_);
    logits = run(*ahead, {&token, 1}, 1);
  }
}

}  // namespace sluice
