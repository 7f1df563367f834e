#include "eval/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sluice {
namespace {

Interval normal_interval(const std::vector<double>& values, double least) {
  const double middle = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - middle) * (value - middle);
  const double margin = 1.96 * std::sqrt(squares) / values.size();
  return {std::max(least, middle - margin), std::min(1.0, middle + margin)};
}

}  // namespace

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Interval score_interval(std::vector<double> scores) {
  scores.insert(scores.end(), {0, 0, 1, 1});
  return normal_interval(scores, 0);
}

Interval difference_interval(std::vector<double> differences) {
  differences.insert(differences.end(), {-1, 1});
  return normal_interval(differences, -1);
}

}  // namespace sluice
