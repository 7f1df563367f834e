#pragma once

#include "retrieval/method.h"
#include "retrieval/triggers.h"

namespace sluice {

constexpr size_t default_passage_budget = 2048;

// How many passages to seek, to fill a budget of so many tokens.
constexpr size_t passages_for(size_t budget) { return std::max<size_t>(10, budget / 200); }

// The apply step: the user's request, with as many of the first passages as fit in the budget and
// leave room for an answer. Those are cited.
Request with_passages(Inquiry& inquiry, Session& session, std::vector<Passage> passages,
                      size_t budget = default_passage_budget);

struct Citing {
  std::function<std::vector<Passage>(const std::string& query)> find;
  size_t budget = default_passage_budget;
  Trigger trigger = Trigger::once;
  double threshold = 0;
};

// bm25 and hybrid, from the score step on.
void answer_from_passages(Inquiry& inquiry, Session& session, const Citing& citing);

}  // namespace sluice
