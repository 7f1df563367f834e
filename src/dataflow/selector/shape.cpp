#include "dataflow/selector/shape.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sluice::dataflow {

size_t SelectorShape::picks_at(size_t search) const {
  return queries_at(most_searches) + search * std::bit_ceil(pick_tokens());
}

double SelectorShape::predicted_cycles(const plan::SearchWork& work,
                                       const MemoryTiming& timing) const {
  constexpr double pipeline_cycles = 50;
  const double a_token = parts() / std::min(1.0, timing.words_a_cycle);
  const auto candidates = static_cast<double>(work.candidates);
  const auto places = static_cast<double>(kept());

  // The i-th candidate is among the best so far with a chance of places / i, and then takes a
  // cycle. Until that is rare, the list is slower than the stream.
  const double a_candidate = needs.has_postings()
                                 ? 1.0 / banks()
                                 : a_token * chunk_tokens() / static_cast<double>(chunk_entries());
  const double crowded = std::min(candidates, places / std::min(1.0, a_candidate));
  const double entering =
      std::min(crowded, places * (1 + std::log(std::max(1.0, crowded / places))));
  double search = std::max(entering, crowded * a_candidate) + (candidates - crowded) * a_candidate;
  if (needs.has_postings()) {
    // A term's run is as long as its fullest bank's, which is so many deviations above the mean.
    const double runs = work.terms * std::ceil(candidates / (banks() * sum_rows));
    const double mean = work.postings / std::max(1.0, runs) / banks();
    const double deviations = std::sqrt(2 * std::log(banks())) - 0.57;
    search += a_token * runs * std::max(1.0, mean + deviations * std::sqrt(mean));
  }
  // The orders, the index and the picks each wait for memory once.
  return work.searches * (search + places + a_token * query_tokens()) + 3.0 * timing.latency +
         pipeline_cycles;
}

}  // namespace sluice::dataflow
