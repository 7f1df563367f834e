#pragma once

#include "memory/profile.h"
#include "memory/selector.h"
#include "retrieval/index_format.h"

namespace sluice {

struct Hit {
  uint32_t passage;
  double score;
};

// BM25 in Lucene's form, in fixed point, so that a sum does not depend on the order of its terms.
class Bm25 {
 public:
  // What a term adds to the score of each passage that has it.
  struct Impacts {
    size_t count = 0;  // of those passages
    std::vector<uint32_t>
        passages;  // rising; none for a common term, which has a value for every one
    std::vector<uint32_t> values;
    uint32_t most = 0;
    uint64_t id = 0;  // that no others have in this process

    bool is_table() const { return passages.empty(); }
  };
  struct Term {
    const Impacts* impacts;
    uint64_t repeats;  // in the query

    uint64_t bound() const { return repeats * impacts->most; }
  };

  explicit Bm25(const std::vector<uint32_t>& lengths);

  size_t passage_limit() const { return dampings_.size(); }
  Impacts impacts_of(std::span<const Posting> postings) const;

  // Exactly the best passages that have any of the terms, though it reads only part of a common
  // term's list. This is the MaxScore method.
  std::vector<Hit> best(std::vector<Term> terms, size_t count, Profile* profile);

  // The same, picked by another device.
  std::vector<Hit> best_on(PassageSelector& selector, std::span<const Term> terms, size_t count,
                           Profile* profile) const;

 private:
  void drop_candidates_below(uint64_t least);
  void add_candidates(const Term& term, uint64_t least);
  void add_to_candidates(const Term& term);
  uint64_t sure_score(std::span<const Term> unread, size_t count);

  std::vector<double> dampings_;  // what each passage's length adds to the denominator
  double passages_ = 0;

  // During a search.
  std::vector<uint64_t> sums_;  // zero for all but the candidates
  std::vector<uint32_t> candidates_;
  size_t reads_ = 0;
};

}  // namespace sluice
