#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace sluice {

constexpr std::string_view white_space = " \t\r\n";

inline std::string_view trimmed_left(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(white_space), text.size()));
}

inline std::string_view trimmed_right(std::string_view text) {
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

inline std::string_view trimmed(std::string_view text) { return trimmed_left(trimmed_right(text)); }

// ASCII letters only.
inline std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

// Removes `start` from the front of `text`, if it is there.
inline bool eat(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  if (found) text.remove_prefix(start.size());
  return found;
}

// Removes all up to and including the first `mark`, and returns what came before it.
inline std::optional<std::string> take_until(std::string_view& text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  std::string before(text.substr(0, at));
  text.remove_prefix(at + mark.size());
  return before;
}

}  // namespace sluice
