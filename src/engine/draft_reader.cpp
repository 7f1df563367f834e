#include "engine/draft_reader.h"

#include <algorithm>

#include "base/math.h"

namespace sluice {
namespace {

size_t shared_length(std::span<const Token> read, std::span<const Token> history) {
  // The last token is always run, for its logits.
  return std::ranges::mismatch(read, history.first(history.size() - 1)).in1 - read.begin();
}

// An answer is likely to go on for as long again as it has. A row of a prompt costs about a quarter
// of a step, and drafts save about a quarter of one for each token.
bool repays_reading(size_t unread, double cost, const Generation& generation) {
  const size_t to_come =
      std::min(generation.tokens_left(), std::max<size_t>(generation.generated(), 16));
  return unread * cost <= to_come;
}

}  // namespace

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
  if (!known_.drop_last(read.size() - shared_length(read, history))) known_.clear();
  const std::span<const Token> unread = history.subspan(read.size());
  const size_t rows = std::min(unread.size(), settings_.max_rows);
  return run(known_, unread.first(rows), rows == unread.size());
}

void DraftReader::guess(const Generation& generation, const Listener& listener) {
  const size_t length = generation.history().size();
  const size_t unread = length - shared_length(known_.tokens(), generation.history());
  if (length >= settings_.context || !repays_reading(unread, cost(), generation)) return;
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
