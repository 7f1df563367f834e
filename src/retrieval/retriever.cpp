#include "retrieval/retriever.h"

#include <algorithm>

#include "memory/select.h"
#include "retrieval/passages.h"

namespace sluice {
namespace {

std::vector<Passage> best_rated(Encoder& reranker, const std::string& query,
                                std::vector<Passage> candidates, size_t count,
                                const OnProgress& progress) {
  constexpr size_t together = 8;
  std::vector<std::string> texts(candidates.size());
  std::ranges::transform(candidates, texts.begin(), &Passage::text);
  std::vector<double> scores;
  while (scores.size() < texts.size()) {
    const auto some =
        std::span(texts).subspan(scores.size(), std::min(together, texts.size() - scores.size()));
    for (const std::vector<float>& logit : reranker.rate(query, some).vectors)
      scores.push_back(logit[0]);
    if (progress) progress("passages rated", scores.size(), texts.size());
  }
  std::vector<Passage> best;
  for (const uint32_t i : top_k(scores, count)) {
    best.push_back(std::move(candidates[i]));
    best.back().score = scores[i];
  }
  return best;
}

}  // namespace

std::vector<Passage> Retriever::find(const std::string& query, size_t count) const {
  const ModelServes serves(profile, MemoryStep::score);
  const size_t wanted = embedder ? std::max(count, reranked) : count;
  std::vector<float> meaning;
  if (embedder) meaning = embedder->embed({&query, 1}).vectors[0];
  std::vector<std::vector<Passage>> lists;
  for (const auto& index : indices) {
    lists.push_back(index->by_words(query, wanted, profile, selector));
    if (embedder) lists.push_back(index->by_meaning(meaning, wanted, profile));
  }
  std::vector<Passage> candidates = interleaved(std::move(lists));
  candidates.resize(std::min(candidates.size(), wanted));
  if (embedder)
    candidates = best_rated(*reranker, query, std::move(candidates), count, on_progress);
  if (on_found) std::ranges::for_each(candidates, std::ref(on_found));
  return candidates;
}

}  // namespace sluice
