#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "text/marked_text.h"

namespace sluice::jinja {

// A string with its marks, as a window on a shared buffer. Offsets are in bytes.
class Text {
 public:
  Text() = default;
  explicit Text(MarkedText text);
  static Text literal(std::string_view bytes);
  static Text data(std::string_view bytes);

  // Lasts until the next concatenation, which may move the buffer.
  std::string_view view() const;
  size_t size() const { return end_ - begin_; }
  Text slice(size_t begin, size_t end) const;
  bool is_data(size_t offset) const;
  bool has_data() const;

  // What `safe` returns. Adding a plain string to it escapes that string for HTML.
  bool is_markup() const { return markup_; }
  Text as_markup(bool markup = true) const;

  friend void append(MarkedText& out, const Text& text);
  friend Text operator+(const Text& left, const Text& right);

 private:
  std::shared_ptr<MarkedText> buffer_;
  uint32_t begin_ = 0;
  uint32_t end_ = 0;
  bool markup_ = false;
  // Only the result of a concatenation may grow: literals are shared between threads.
  bool growable_ = false;
};

void append(MarkedText& out, const Text& text);
void append(MarkedText& out, std::string_view bytes, bool is_data = false);

struct Character {
  char32_t code;
  size_t size;
};

Character character_at(std::string_view bytes, size_t offset);
size_t previous_character(std::string_view bytes, size_t offset);
size_t count_characters(std::string_view bytes);
std::string encode(char32_t code);
bool is_space(char32_t code);
bool is_printable(char32_t code);

// Like string_view's, but linear for every needle.
size_t find(std::string_view bytes, std::string_view needle, size_t from = 0);

// Gives what to write for the character at an offset, or nothing to keep it.
using Rewriter = std::function<std::optional<std::string>(char32_t code, size_t offset)>;

// Appends `text`. Each replacement has the mark of the character that it replaces.
void append_rewritten(MarkedText& out, const Text& text, const Rewriter& rewriter);

enum class Side { left, right, both };
std::string_view strip_spaces(std::string_view bytes, Side side);
Text strip(const Text& text, Side side, const std::optional<Text>& characters = std::nullopt);

// Python's title() starts a word after any uncased character; Jinja's filter only after a few.
enum class Case { lower, upper, capitalized, python_title, jinja_title };
Text change_case(const Text& text, Case wanted);

Text escape_html(const Text& text);

}  // namespace sluice::jinja
