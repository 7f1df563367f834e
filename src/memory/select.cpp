#include "memory/select.h"

#include <algorithm>
#include <cmath>

#include "base/math.h"

namespace sluice {

namespace {

// A damaged model's NaN must not break the order.
double rank_of(double score) { return std::isnan(score) ? -INFINITY : score; }

// At least `count` scores reach this. It comes from the tops of a few groups, which are found
// without a branch to mispredict.
double floor_of_best(std::span<const double> scores, size_t count) {
  if (count == 0 || count > scores.size() / 6) return -INFINITY;
  const size_t groups = 3 * count;
  std::vector<double> tops(groups, -INFINITY);
  for (; scores.size() >= groups; scores = scores.subspan(groups)) {
    for (size_t i = 0; i < groups; ++i) tops[i] = std::max(tops[i], scores[i]);
  }
  std::ranges::nth_element(tops, tops.begin() + count - 1, std::greater());
  return tops[count - 1];
}

}  // namespace

std::vector<uint32_t> top_k(std::span<const double> scores, size_t count) {
  const double floor = floor_of_best(scores, count);
  // Every index is written and few are kept, which also takes no branch.
  std::vector<uint32_t> reaching(scores.size());
  size_t found = 0;
  for (uint32_t i = 0; i < scores.size(); ++i) {
    reaching[found] = i;
    found += !(scores[i] < floor);
  }
  std::vector<std::pair<double, uint32_t>> ranked(found);
  for (size_t i = 0; i < found; ++i) ranked[i] = {-rank_of(scores[reaching[i]]), reaching[i]};
  std::vector<uint32_t> best(std::min(count, scores.size()));
  const auto end = ranked.begin() + std::ssize(best);
  std::nth_element(ranked.begin(), end, ranked.end());
  std::sort(ranked.begin(), end);
  for (size_t i = 0; i < best.size(); ++i) best[i] = ranked[i].second;
  return best;
}

std::vector<double> mass_ahead(std::span<const double> weights) {
  std::vector<double> ahead(weights.size());
  double total = 0;
  for (const uint32_t i : top_k(weights, weights.size())) {
    ahead[i] = total;
    total += weights[i];
  }
  for (double& mass : ahead) mass = total > 0 ? mass / total : 0;
  return ahead;
}

std::vector<uint32_t> top_p(std::span<const double> weights, double mass) {
  return top_k(weights, std::ranges::count_if(mass_ahead(weights),
                                              [&](double ahead) { return ahead <= mass; }));
}

std::vector<uint32_t> at_least(std::span<const double> scores, double threshold) {
  return top_k(scores, std::ranges::count_if(scores, [&](double x) { return x >= threshold; }));
}

std::vector<double> softmax(std::span<const double> scores, double scale) {
  if (scores.empty()) return {};
  const double top = std::ranges::max(scores);
  std::vector<double> weights(scores.size());
  double total = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    const double exponent = (scores[i] - top) * scale;
    total += weights[i] = std::isnan(exponent) ? 0 : exponential(exponent);
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace sluice
