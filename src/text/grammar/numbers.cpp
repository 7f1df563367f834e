#include "text/grammar/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <map>

namespace sluice {
namespace {

constexpr int plain_digits = 30;  // on either side of the point
constexpr int mantissa_places = 24;

// A number from 0 up, with a digit for every power of ten that a double has.
class Decimal {
 public:
  static constexpr int highest = 310;
  static constexpr int lowest = -360;

  // The shortest that reads as the value. Reading keeps the order of numbers, so whatever lies
  // between two of these is read as lying between their values.
  explicit Decimal(long double value) {
    std::array<char, 64> text{};
    const auto narrow = static_cast<double>(value);
    const bool is_exact_integer = value < 0x1p64L && std::trunc(value) == value;
    char* end =
        is_exact_integer
            ? std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr
            : std::to_chars(text.begin(), text.end(), narrow, std::chars_format::scientific).ptr;
    std::string digits(text.begin(), std::find(text.begin(), end, 'e'));
    leading = value == 0 ? lowest + mantissa_places
                         : std::stoi(std::string(&text[digits.size() + 1], end));
    std::erase(digits, '.');
    digits_.replace(highest - leading, digits.size(), digits);
  }

  // Those for the powers from `top` down to `bottom`.
  std::string digits(int top, int bottom) const {
    return digits_.substr(highest - top, top - bottom + 1);
  }

  // The same, of the next number that has no digit below those. It must not carry beyond them.
  std::string digits_rounded_up(int top, int bottom) const {
    std::string kept = digits(top, bottom);
    if (digits_.find_first_not_of('0', highest - bottom + 1) == std::string::npos) return kept;
    const size_t last = kept.find_last_not_of('9');
    ++kept.at(last);
    std::fill(kept.begin() + last + 1, kept.end(), '0');
    return kept;
  }

  int leading;  // the power of its first digit

 private:
  std::string digits_ = std::string(highest - lowest + 1, '0');
};

class Builder {
 public:
  explicit Builder(Grammar& grammar) : g_(grammar) {}

  // With no sign and no exponent.
  Rule plain(const Decimal& low, const Decimal& high, int places) {
    std::vector<Rule> lengths;
    for (int top = std::max(low.leading, 0);
         top <= std::min(std::max(high.leading, 0), plain_digits - 1); ++top) {
      const size_t count = top + 1 + places;
      lengths.push_back(between(
          top == std::max(low.leading, 0) ? low.digits_rounded_up(top, -places)
                                          : "1" + std::string(count - 1, '0'),
          top >= high.leading ? high.digits(top, -places) : std::string(count, '9'), places));
    }
    return g_.choice(std::move(lengths));
  }

  // With one digit before the point, and an exponent.
  Rule scientific(const Decimal& low, const Decimal& high) {
    const std::string one = "1" + std::string(mantissa_places, '0');
    const std::string nines(mantissa_places + 1, '9');
    const auto mantissa = [](const Decimal& of) {
      return of.digits(of.leading, of.leading - mantissa_places);
    };
    const auto with = [&](const std::string& from, const std::string& to, int first, int last) {
      return g_.sequence({between(std::max(from, one), to, mantissa_places), g_.any_of("eE"),
                          exponent(first, last)});
    };
    if (low.leading == high.leading)
      return with(mantissa(low), mantissa(high), low.leading, low.leading);
    return g_.choice({with(mantissa(low), nines, low.leading, low.leading),
                      with(one, nines, low.leading + 1, high.leading - 1),
                      with(one, mantissa(high), high.leading, high.leading)});
  }

 private:
  Rule exponent(int first, int last) {
    const auto signed_by = [&](Rule sign, int from, int to) {
      return from > to ? Grammar::nothing
                       : g_.sequence({sign, g_.optional(g_.literal("0")),
                                      plain(Decimal(from), Decimal(to), 0)});
    };
    return g_.choice({signed_by(g_.literal("-"), std::max(1, -last), -first),
                      signed_by(g_.optional(g_.literal("+")), std::max(0, first), last)});
  }

  // The digit strings from `low` to `high`, which are equally long. The last `places` digits follow
  // a point, and zeros at their end may be left out.
  Rule between(const std::string& low, const std::string& high, size_t places) {
    if (low > high) return Grammar::nothing;
    if (low.empty()) return Grammar::empty;
    const auto [known, is_new] = rules_.try_emplace({low, high, places});
    if (!is_new) return known->second;
    const std::string zeros(low.size() - 1, '0');
    const std::string nines(low.size() - 1, '9');
    const auto then = [&](int first, int last, const std::string& from, const std::string& to) {
      return first > last ? Grammar::nothing
                          : g_.sequence({g_.byte(first, last), between(from, to, places)});
    };
    Rule rule = Grammar::nothing;
    if (low[0] == high[0]) {
      rule = then(low[0], low[0], low.substr(1), high.substr(1));
    } else {
      const int cut_below = low.ends_with(zeros) ? 0 : 1;
      const int cut_above = high.ends_with(nines) ? 0 : 1;
      rule = g_.choice({then(low[0], low[0] + cut_below - 1, low.substr(1), nines),
                        then(low[0] + cut_below, high[0] - cut_above, zeros, nines),
                        then(high[0] - cut_above + 1, high[0], zeros, high.substr(1))});
    }
    if (low.size() == places) rule = g_.sequence({g_.literal("."), rule});
    const bool may_end = low.size() <= places && low.find_first_not_of('0') == std::string::npos;
    return known->second = may_end ? g_.optional(rule) : rule;
  }

  Grammar& g_;
  std::map<std::tuple<std::string, std::string, size_t>, Rule> rules_;
};

// The least value that passes a lower bound. A reader rounds to a double before it compares.
long double least_above(Bound bound, bool whole) {
  if (whole && std::abs(bound.value) < 0x1p64L)
    return bound.exclusive ? std::floor(bound.value) + 1 : std::ceil(bound.value);
  const auto nearest = static_cast<double>(bound.value);
  return bound.exclusive || nearest < bound.value ? std::nextafter(nearest, HUGE_VAL) : nearest;
}

}  // namespace

Rule number_between(Grammar& grammar, const std::vector<Bound>& lower,
                    const std::vector<Bound>& upper, bool whole) {
  long double low = -DBL_MAX;
  long double high = DBL_MAX;
  for (const Bound& bound : lower) low = std::max(low, least_above(bound, whole));
  for (const Bound& bound : upper)
    high = std::min(high, -least_above({-bound.value, bound.exclusive}, whole));
  if (low > high) return Grammar::nothing;

  Builder builder(grammar);
  const auto magnitude = [&](long double from, long double to) {
    const Decimal first(from > 0 ? from : 0);
    const Decimal last(std::abs(to));
    return whole ? builder.plain(first, last, 0)
                 : grammar.choice(
                       {builder.plain(first, last, plain_digits), builder.scientific(first, last)});
  };
  return grammar.choice({high >= 0 ? magnitude(low, high) : Grammar::nothing,
                         low < 0 ? grammar.sequence({grammar.literal("-"), magnitude(-high, -low)})
                                 : Grammar::nothing});
}

}  // namespace sluice
