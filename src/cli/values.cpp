#include "cli/values.h"

#include <map>

#include "base/strings.h"
#include "plan/units.h"

namespace sluice::cli {

uint64_t parse_size(const std::string& flag, const std::string& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::map<std::string, double> units = {
      {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},    {"gb", 1e9},
      {"tb", 1e12},    {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},  {"t", 0x1p40},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  const auto unit = units.find(lower_case(trimmed(text.substr(digits))));
  const double bytes =
      unit == units.end() ? 0
                          : parse_number<double>(text.substr(0, digits)).value_or(0) * unit->second;
  if (bytes < 1 || bytes > 0x1p50)
    throw UsageError(
        fmt::format("{} must be a size such as 4GiB or 500MB, not \"{}\".", flag, text));
  return static_cast<uint64_t>(bytes);
}

std::vector<std::string> comma_separated(std::string_view text) {
  std::vector<std::string> items;
  while (auto item = take_until(text, ",")) items.push_back(std::move(*item));
  items.emplace_back(text);
  return items;
}

// The values of a flag, each from `least` to `most`, as `kind` tells the user.
template <class Number>
std::vector<Number> parse_numbers(const std::string& flag, const std::string& text, Number least,
                                  Number most, std::string_view kind) {
  std::vector<Number> numbers;
  for (const std::string& item : comma_separated(text)) {
    const auto number = parse_number<Number>(item);
    if (!number || !(*number >= least && *number <= most))
      throw UsageError(fmt::format("{} must be {}, not \"{}\".", flag, kind, text));
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<size_t> parse_drop_layers(const std::string& text) {
  return parse_numbers<size_t>("--drop-layers", text, 0, SIZE_MAX, "layers such as 7,11,15");
}

std::pair<std::string, size_t> parse_fifo_depth(const std::string& text) {
  constexpr size_t deepest = 1 << 20;
  const size_t mark = text.find('=');
  const size_t depth = parse_number<size_t>(text.substr(mark + 1)).value_or(0);
  if (mark == std::string::npos || depth < 2 || depth > deepest) {
    throw UsageError(
        fmt::format("--fifo must be NAME=DEPTH, with a depth from 2 to {}, not \"{}\".",
                    with_commas(deepest), text));
  }
  return {text.substr(0, mark), depth};
}

plan::Link parse_link(const std::string& text) {
  constexpr std::pair<std::string_view, double> rate_units[] = {
      {"bit/s", 0.125}, {"bit", 0.125}, {"b/s", 0.125}, {"bps", 0.125}, {"B/s", 1}, {"B", 1}};
  const std::vector<std::string> parts = comma_separated(text);
  std::optional<double> rate = parse_number<double>(parts.front());
  for (const auto& [unit, bytes] : rate_units) {
    if (const auto value = plan::parse_quantity(parts.front(), unit)) rate = *value * bytes;
  }
  std::optional<double> latency = plan::parse_quantity(parts.back(), "s");
  if (!latency) latency = parse_number<double>(parts.back());
  if (parts.size() != 2 || !(rate >= 1e4 && rate <= 1e15 && latency >= 0 && latency <= 10)) {
    throw UsageError(
        fmt::format("--link must be a rate from 80kbit/s and a latency up to 10s, such as "
                    "10Gbit/s,50us or 125MB/s,0.1ms, not \"{}\".",
                    text));
  }
  return {*rate, *latency};
}

std::vector<double> parse_keep_masses(const std::string& text) {
  return parse_numbers("--keep-mass", text, std::numeric_limits<double>::min(), 1.0,
                       "above 0 and at most 1");
}

}  // namespace sluice::cli
