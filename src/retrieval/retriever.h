#pragma once

#include "retrieval/document.h"
#include "retrieval/encoder.h"
#include "retrieval/index.h"

namespace sluice {

// The score and select steps of bm25, or of hybrid if it has the encoders.
struct Retriever {
  static constexpr size_t reranked = 64;

  // The best first. Scores of different indices do not compare, so those take turns.
  std::vector<Passage> find(const std::string& query, size_t count) const;

  std::vector<std::shared_ptr<Index>> indices;
  Encoder* embedder = nullptr;
  Encoder* reranker = nullptr;
  Profile* profile = nullptr;
  PassageSelector* selector = nullptr;
  std::function<void(const Passage&)> on_found;
  OnProgress on_progress;
};

}  // namespace sluice
