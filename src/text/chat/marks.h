#pragma once

#include <span>
#include <string_view>

namespace sluice {

struct MarkPlace {
  size_t at;              // the text's size if there is none
  std::string_view mark;  // empty unless it is whole
};

// The first of the marks, which begin with one byte, or what may be the start of one if more text
// follows.
inline MarkPlace find_mark(std::string_view text, std::span<const std::string_view> marks,
                           bool is_last) {
  for (size_t at = text.find(marks[0][0]); at != std::string_view::npos;
       at = text.find(marks[0][0], at + 1)) {
    for (const std::string_view mark : marks) {
      if (text.substr(at).starts_with(mark)) return {at, mark};
      if (!is_last && mark.starts_with(text.substr(at))) return {at};
    }
  }
  return {text.size()};
}

}  // namespace sluice
