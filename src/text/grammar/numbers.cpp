#include "text/grammar/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sluice {
namespace {

// A number in units of its last decimal place.
using Fixed = __int128;

constexpr size_t max_whole_digits = 18;

Fixed power_of_ten(size_t exponent) { return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1); }

// The least number that passes a lower bound.
Fixed least_above(Bound bound, size_t places) {
  const auto unit = static_cast<long double>(power_of_ten(places));
  const long double value = std::clamp(bound.value, -1e18L, 1e18L);
  // A reader rounds a fraction to a double before it compares.
  const auto passes = [&](Fixed number) {
    const long double exact = static_cast<long double>(number) / unit;
    const long double read = places == 0 ? exact : static_cast<double>(exact);
    return bound.exclusive ? read > value : read >= value;
  };
  auto number = static_cast<Fixed>(std::floor(value * unit));
  for (Fixed step = 1; !passes(number); step *= 2) number += step;
  return number;
}

// The digit strings from `low` to `high`, which are equally long. The last `places` digits follow
// a point, and zeros at their end may be left out.
class Digits {
 public:
  Digits(Grammar& grammar, std::string low, std::string high, size_t places)
      : grammar_(grammar),
        low_(std::move(low)),
        high_(std::move(high)),
        point_(low_.size() - places) {}

  // `on_low` and `on_high` say that the digits so far are those of that end of the range.
  Rule from(size_t at, bool on_low, bool on_high) {
    if (at == low_.size()) return Grammar::empty;
    const auto [known, is_new] = rules_.try_emplace({at, on_low, on_high});
    if (!is_new) return known->second;
    const char first = on_low ? low_[at] : '0';
    const char last = on_high ? high_[at] : '9';
    std::vector<Rule> digits;
    for (char digit = first; digit <= last; ++digit) {
      digits.push_back(
          grammar_.sequence({grammar_.byte(digit, digit),
                             from(at + 1, on_low && digit == first, on_high && digit == last)}));
    }
    Rule rule = grammar_.choice(std::move(digits));
    if (at == point_) rule = grammar_.sequence({grammar_.literal("."), rule});
    const bool zeros_pass = !on_low || low_.find_first_not_of('0', at) == std::string::npos;
    return known->second = at >= point_ && zeros_pass ? grammar_.optional(rule) : rule;
  }

 private:
  Grammar& grammar_;
  std::string low_;
  std::string high_;
  size_t point_;
  std::map<std::tuple<size_t, bool, bool>, Rule> rules_;
};

Rule magnitude_between(Grammar& grammar, Fixed low, Fixed high, size_t places) {
  std::vector<Rule> lengths;
  for (size_t digits = places + 1; digits <= places + max_whole_digits; ++digits) {
    const Fixed from = std::max(low, digits == places + 1 ? 0 : power_of_ten(digits - 1));
    const Fixed to = std::min(high, power_of_ten(digits) - 1);
    if (from > to) continue;
    lengths.push_back(Digits(grammar, fmt::format("{:0{}}", from, digits),
                             fmt::format("{:0{}}", to, digits), places)
                          .from(0, true, true));
  }
  return grammar.choice(std::move(lengths));
}

}  // namespace

Rule number_between(Grammar& grammar, const std::vector<Bound>& lower,
                    const std::vector<Bound>& upper, bool whole) {
  const size_t places = whole ? 0 : 9;
  Fixed high = power_of_ten(max_whole_digits + places);
  Fixed low = -high;
  for (const Bound& bound : lower) low = std::max(low, least_above(bound, places));
  for (const Bound& bound : upper)
    high = std::min(high, -least_above({-bound.value, bound.exclusive}, places));
  const Rule negative = magnitude_between(grammar, std::max<Fixed>(1, -high), -low, places);
  return grammar.choice({magnitude_between(grammar, low, high, places),
                         grammar.sequence({grammar.literal("-"), negative})});
}

}  // namespace sluice
