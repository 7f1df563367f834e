#include "retrieval/passages.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "base/utf8.h"

namespace sluice {
namespace {

// A shorter paragraph says too little alone, and joins the next.
constexpr size_t least_passage_bytes = 400;

bool is_heading(std::string_view line) {
  const size_t marks = line.find_first_not_of('#');
  return marks > 0 && marks < line.size() && line[marks] == ' ';
}

class Splitter {
 public:
  explicit Splitter(const Document& document) : document_(document) {}

  void add_line(std::string_view text, size_t line) {
    if (trimmed(text).empty()) {
      if (current_.text.size() >= least_passage_bytes && !follows_heading_) end_passage();
      if (!current_.text.empty() && !current_.text.ends_with('\n')) current_.text += '\n';
      return;
    }
    follows_heading_ = is_heading(text);
    if (follows_heading_ && current_.text.size() >= least_passage_bytes / 2) end_passage();
    while (!text.empty()) {
      const bool fits = current_.text.size() + 1 + text.size() <= max_passage_bytes;
      if (!fits && current_.text.size() >= least_passage_bytes / 2) end_passage();
      if (!current_.text.empty()) current_.text += '\n';
      if (current_.text.empty()) current_.start_line = source_line(line);
      current_.end_line = std::max(current_.start_line, source_line(line));
      const size_t length = natural_cut(text, max_passage_bytes - current_.text.size());
      current_.text += text.substr(0, length);
      text.remove_prefix(length);
      if (!text.empty()) end_passage();
    }
  }

  void end_passage() {
    current_.text.resize(trimmed_right(current_.text).size());
    current_.path = document_.name;
    current_.page = document_.has_pages ? page : 0;
    if (!current_.text.empty()) passages.push_back(std::move(current_));
    current_ = {};
  }

  std::vector<Passage> passages;
  size_t page = 1;

 private:
  size_t source_line(size_t line) const {
    return document_.source_lines.empty() ? line : document_.source_lines.at(line - 1);
  }

  const Document& document_;
  Passage current_;
  bool follows_heading_ = false;
};

}  // namespace

std::vector<Passage> passages_of(const Document& document) {
  Splitter splitter(document);
  std::string_view rest = document.text;
  for (size_t line = 1; !rest.empty();) {
    const size_t end = document.has_pages ? rest.find_first_of("\n\f") : rest.find('\n');
    splitter.add_line(rest.substr(0, end), line);
    if (end == std::string_view::npos) break;
    if (rest[end] == '\n') {
      ++line;
    } else {
      splitter.end_passage();
      ++splitter.page;
    }
    rest.remove_prefix(end + 1);
  }
  splitter.end_passage();
  return std::move(splitter.passages);
}

size_t natural_cut(std::string_view text, size_t most) {
  if (text.size() <= most) return text.size();
  for (const std::string_view mark : {"\n", ". ", "\u3002", " "}) {
    const size_t at = text.substr(0, most).rfind(mark);
    if (at != std::string_view::npos && at >= most / 2) return at + mark.size();
  }
  return character_start(text, most);
}

std::string place_of(const Passage& passage) {
  const std::string path = printable(passage.path);
  if (passage.page > 0) return fmt::format("{}, page {}", path, passage.page);
  if (passage.start_line == passage.end_line) return fmt::format("{}:{}", path, passage.start_line);
  return fmt::format("{}:{}-{}", path, passage.start_line, passage.end_line);
}

bool is_same_passage(const Passage& a, const Passage& b) {
  return a.start_line == b.start_line && a.path == b.path && a.text == b.text;
}

std::vector<Passage> interleaved(std::vector<std::vector<Passage>> lists) {
  if (lists.size() == 1) return std::move(lists[0]);
  size_t longest = 0;
  for (const auto& list : lists) longest = std::max(longest, list.size());
  std::vector<Passage> all;
  for (size_t rank = 0; rank < longest; ++rank) {
    for (auto& list : lists) {
      const auto is_same = [&](const Passage& other) { return is_same_passage(list[rank], other); };
      if (rank < list.size() && std::ranges::none_of(all, is_same))
        all.push_back(std::move(list[rank]));
    }
  }
  return all;
}

}  // namespace sluice
