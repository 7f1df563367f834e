#pragma once

#include <charconv>
#include <limits>

#include "base/error.h"
#include "cli/commands.h"

// Reads the values of flags. A bad one throws UsageError.
namespace sluice::cli {

// Unlike CLI11's conversions, this takes no "-1" for an unsigned number and no "010" for eight.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

uint64_t parse_size(const std::string& flag, const std::string& text);
std::vector<std::string> comma_separated(std::string_view text);
std::vector<size_t> parse_drop_layers(const std::string& text);
std::pair<std::string, size_t> parse_fifo_depth(const std::string& text);
plan::Link parse_link(const std::string& text);
std::vector<double> parse_keep_masses(const std::string& text);

}  // namespace sluice::cli
