#pragma once

#include <vector>

// Each takes at least one value.
namespace sluice {

double mean(const std::vector<double>& values);
double median(std::vector<double> values);

// At 95%.
struct Interval {
  double low;
  double high;
};

// For the mean of scores from 0 to 1, and of paired differences between such scores. Both add a
// few extreme samples (Agresti and Coull; Bonett and Price), so that a handful of equal scores does
// not pass for certainty.
Interval score_interval(std::vector<double> scores);
Interval difference_interval(std::vector<double> differences);

}  // namespace sluice
