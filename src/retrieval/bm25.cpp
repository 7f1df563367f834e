#include "retrieval/bm25.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/math.h"
#include "memory/select.h"

namespace sluice {
namespace {

constexpr double k1 = 1.5;
constexpr double b = 0.75;
constexpr double unit = 0x1p-24;

// A look-up in a list takes about as long as reading so many of its entries.
constexpr size_t look_up_cost = 48;

// A term that one passage in so many has gets a table.
constexpr size_t common_share = 8;

uint64_t impact_on(const Bm25::Term& term, uint32_t passage) {
  if (term.impacts->is_table()) return term.repeats * term.impacts->values[passage];
  const std::vector<uint32_t>& passages = term.impacts->passages;
  const uint32_t* at = passages.data();
  // Without branches, which the processor could not predict.
  for (size_t left = passages.size(); left > 1; left -= left / 2)
    at += at[left / 2] <= passage ? left / 2 : 0;
  return *at == passage ? term.repeats * term.impacts->values[at - passages.data()] : 0;
}

}  // namespace

Bm25::Bm25(const std::vector<uint32_t>& lengths)
    : dampings_(lengths.size()), sums_(lengths.size()) {
  passages_ = std::ranges::count_if(lengths, [](uint32_t length) { return length > 0; });
  const double mean =
      std::max(1.0, std::reduce(lengths.begin(), lengths.end(), 0.0)) / std::max(1.0, passages_);
  for (size_t i = 0; i < lengths.size(); ++i) dampings_[i] = k1 * (1 - b + b * lengths[i] / mean);
}

Bm25::Impacts Bm25::impacts_of(std::span<const Posting> postings) const {
  const auto having = static_cast<double>(postings.size());
  const double rarity =
      logarithm(1 + (std::max(passages_ - having, 0.0) + 0.5) / (having + 0.5)) / unit;
  const bool is_common = postings.size() * common_share >= dampings_.size();
  std::vector<uint32_t> passages(is_common ? 0 : postings.size());
  std::vector<uint32_t> values(is_common ? dampings_.size() : postings.size());
  uint32_t most = 0;
  for (size_t i = 0; i < postings.size(); ++i) {
    const auto [passage, count] = postings[i];
    const uint32_t value = static_cast<uint32_t>(rarity * count / (count + dampings_[passage])) + 1;
    if (!is_common) passages[i] = passage;
    values[is_common ? passage : i] = value;
    most = std::max(most, value);
  }
  static std::atomic<uint64_t> made = 0;
  return {postings.size(), std::move(passages), std::move(values), most, ++made};
}

void Bm25::drop_candidates_below(uint64_t least) {
  size_t kept = 0;
  for (const uint32_t passage : candidates_) {
    const size_t stays = sums_[passage] >= least ? 1 : 0;
    sums_[passage] *= stays;
    candidates_[kept] = passage;
    kept += stays;
  }
  candidates_.resize(kept);
}

// One that was dropped may come back with too low a sum. It could not have won with the right one.
void Bm25::add_candidates(const Term& term, uint64_t least) {
  const Impacts& impacts = *term.impacts;
  const uint64_t least_value = std::max<uint64_t>(1, least / term.repeats);
  for (uint32_t i = 0; const uint32_t value : impacts.values) {
    const uint32_t index = i++;
    if (value < least_value) continue;
    const uint32_t passage = impacts.is_table() ? index : impacts.passages[index];
    if (sums_[passage] > 0) continue;
    sums_[passage] = term.repeats * value;
    candidates_.push_back(passage);
  }
  reads_ += impacts.values.size();
}

void Bm25::add_to_candidates(const Term& term) {
  const auto& [count, passages, values, most, id] = *term.impacts;
  if (term.impacts->is_table() || candidates_.size() * look_up_cost < count) {
    for (const uint32_t passage : candidates_) sums_[passage] += impact_on(term, passage);
    reads_ += candidates_.size();
    return;
  }
  for (size_t i = 0; i < passages.size(); ++i) {
    uint64_t& sum = sums_[passages[i]];
    sum += (sum > 0 ? 1 : 0) * term.repeats * values[i];
  }
  reads_ += passages.size();
}

// A score that so many passages reach: the least whole score of those that lead so far.
uint64_t Bm25::sure_score(std::span<const Term> unread, size_t count) {
  if (candidates_.size() < count) return 0;
  std::ranges::partial_sort(candidates_, candidates_.begin() + count, std::greater(),
                            [&](uint32_t passage) { return sums_[passage]; });
  uint64_t least = UINT64_MAX;
  for (const uint32_t passage : std::span(candidates_).first(count)) {
    uint64_t sum = sums_[passage];
    for (const Term& term : unread) sum += impact_on(term, passage);
    least = std::min(least, sum);
  }
  return least;
}

std::vector<Hit> Bm25::best(std::vector<Term> terms, size_t count, Profile* profile) {
  std::erase_if(terms, [](const Term& term) { return term.impacts->count == 0; });
  std::ranges::sort(terms, std::greater(), &Term::bound);
  {
    Timed timed(profile, MemoryStep::score, "bm25");
    reads_ = 0;
    uint64_t sure = 0;
    uint64_t unread = 0;  // the most that the terms still to come could add
    for (const Term& term : terms) unread += term.bound();
    const auto needed = [&] { return sure - std::min(sure, unread); };
    for (size_t i = 0; i < terms.size(); ++i) {
      const Term& term = terms[i];
      if (term.impacts->count > count * (terms.size() - i))
        sure = std::max(sure, sure_score(std::span(terms).subspan(i), count));
      if (needed() > 0) drop_candidates_below(needed());
      add_to_candidates(term);
      unread -= term.bound();
      if (term.bound() >= needed()) add_candidates(term, needed());
    }
    timed.flops = 2.0 * reads_;
    timed.bytes = 2.0 * sizeof(uint32_t) * reads_;
  }
  Timed timed(profile, MemoryStep::select, "top_k");
  timed.flops = candidates_.size();
  timed.bytes = timed.flops * sizeof(uint64_t);
  const uint64_t least = sure_score({}, count);
  std::vector<std::pair<uint32_t, uint64_t>> finalists;
  for (const uint32_t passage : std::exchange(candidates_, {})) {
    if (const uint64_t sum = std::exchange(sums_[passage], 0); sum >= least)
      finalists.emplace_back(passage, sum);
  }
  std::ranges::sort(finalists);
  std::vector<double> scores(finalists.size());
  for (size_t i = 0; i < scores.size(); ++i) scores[i] = finalists[i].second * unit;
  std::vector<Hit> hits;
  for (const uint32_t i : top_k(scores, count)) hits.push_back({finalists[i].first, scores[i]});
  return hits;
}

std::vector<Hit> Bm25::best_on(PassageSelector& selector, std::span<const Term> terms, size_t count,
                               Profile* profile) const {
  const Timed timed(profile, MemoryStep::score, "offload");
  std::vector<PassageSelector::Term> sent;
  for (const auto& [impacts, repeats] : terms)
    sent.push_back({impacts->id, impacts->passages, impacts->values, repeats});
  std::vector<Hit> hits;
  for (const uint32_t passage : selector.best(sent, passage_limit(), count)) {
    uint64_t sum = 0;
    for (const Term& term : terms) sum += term.impacts->count > 0 ? impact_on(term, passage) : 0;
    hits.push_back({passage, sum * unit});
  }
  return hits;
}

}  // namespace sluice
