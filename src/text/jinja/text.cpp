#include "text/jinja/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/error.h"
#include "text/jinja/limits.h"

namespace sluice::jinja {
namespace {

static_assert(max_string_bytes <= UINT32_MAX);

void append_bytes(MarkedText& out, std::string_view bytes) {
  if (out.text.size() + bytes.size() > max_string_bytes) {
    fail("a string is longer than the limit of {}", human_bytes(max_string_bytes));
  }
  spend_bytes(bytes.size());
  out.text += bytes;
}

void mark(MarkedText& out, ByteRange range) {
  if (!out.data.empty() && out.data.back().end == range.begin) {
    out.data.back().end = range.end;
  } else {
    spend_bytes(sizeof range);
    out.data.push_back(range);
  }
}

std::span<const ByteRange> marks_within(const MarkedText& text, size_t begin, size_t end) {
  const auto first = std::ranges::upper_bound(text.data, begin, {}, &ByteRange::end);
  return {first, std::ranges::lower_bound(first, text.data.end(), end, {}, &ByteRange::begin)};
}

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

template <class Predicate>
ByteRange stripped(std::string_view bytes, Side side, Predicate strips) {
  ByteRange kept{0, bytes.size()};
  while (side != Side::right && kept.begin < kept.end) {
    const Character first = character_at(bytes, kept.begin);
    if (!strips(first.code)) break;
    kept.begin += first.size;
  }
  while (side != Side::left && kept.begin < kept.end) {
    const size_t last = std::max(kept.begin, previous_character(bytes, kept.end));
    if (!strips(character_at(bytes, last).code)) break;
    kept.end = last;
  }
  spend_scan(bytes.size() - (kept.end - kept.begin));
  return kept;
}

bool is_cased(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

// utf8proc maps one character to one. Those that become several, as ß does, also fold to several.
std::string to_upper(char32_t code, bool title) {
  utf8proc_int32_t folded[4];
  const auto count = utf8proc_decompose_char(code, folded, 4, UTF8PROC_CASEFOLD, nullptr);
  if (count < 2 || utf8proc_category(code) == UTF8PROC_CATEGORY_LU) {
    return encode(title ? utf8proc_totitle(code) : utf8proc_toupper(code));
  }
  std::string bytes;
  for (int i = 0; i < count; ++i) {
    bytes += encode(title && i > 0 ? folded[i] : utf8proc_toupper(folded[i]));
  }
  return bytes;
}

std::string to_lower(char32_t code, bool ends_word) {
  if (code == U'İ') return "i\u0307";
  return encode(code == U'Σ' && ends_word ? U'ς' : utf8proc_tolower(code));
}

}  // namespace

Text::Text(MarkedText text)
    : buffer_(std::make_shared<MarkedText>(std::move(text))), end_(buffer_->text.size()) {
  spend_bytes(sizeof(MarkedText));
}

Text Text::literal(std::string_view bytes) {
  MarkedText text;
  append(text, bytes, false);
  return Text(std::move(text));
}

Text Text::data(std::string_view bytes) {
  MarkedText text;
  append(text, bytes, true);
  return Text(std::move(text));
}

std::string_view Text::view() const {
  return buffer_ ? std::string_view(buffer_->text.data() + begin_, size()) : "";
}

Text Text::slice(size_t begin, size_t end) const {
  Text part = *this;
  part.begin_ = begin_ + begin;
  part.end_ = begin_ + end;
  return part;
}

bool Text::is_data(size_t offset) const {
  return !marks_within(*buffer_, begin_ + offset, begin_ + offset + 1).empty();
}

bool Text::has_data() const { return size() > 0 && !marks_within(*buffer_, begin_, end_).empty(); }

Text Text::as_markup(bool markup) const {
  Text text = *this;
  text.markup_ = markup;
  return text;
}

void append(MarkedText& out, const Text& text) {
  if (text.size() == 0) return;
  const size_t start = out.text.size();
  append_bytes(out, text.view());
  for (const ByteRange range : marks_within(*text.buffer_, text.begin_, text.end_)) {
    mark(out, {start + std::max<size_t>(range.begin, text.begin_) - text.begin_,
               start + std::min<size_t>(range.end, text.end_) - text.begin_});
  }
}

void append(MarkedText& out, std::string_view bytes, bool is_data) {
  append_bytes(out, bytes);
  if (is_data && !bytes.empty()) mark(out, {out.text.size() - bytes.size(), out.text.size()});
}

// Templates gather a whole prompt with `ns.out = ns.out + ...`. Writing past the end of the left
// window changes no other window, and keeps that linear.
Text operator+(const Text& left, const Text& right) {
  Text sum = left.as_markup(false);
  if (!left.growable_ || left.end_ != left.buffer_->text.size() || left.buffer_ == right.buffer_) {
    sum = Text(MarkedText{});
    sum.growable_ = true;
    append(*sum.buffer_, left);
  }
  append(*sum.buffer_, right);
  sum.end_ = sum.buffer_->text.size();
  return sum;
}

Character character_at(std::string_view bytes, size_t offset) {
  const auto* start = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()) + offset;
  if (*start < 0x80) return {*start, 1};
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(start, bytes.size() - offset, &code);
  if (size < 0) fail("a string is not UTF-8");
  return {static_cast<char32_t>(code), static_cast<size_t>(size)};
}

size_t previous_character(std::string_view bytes, size_t offset) {
  --offset;
  while (offset > 0 && continues_character(bytes[offset])) --offset;
  return offset;
}

size_t count_characters(std::string_view bytes) {
  spend_scan(bytes.size());
  return bytes.size() - std::ranges::count_if(bytes, continues_character);
}

std::string encode(char32_t code) {
  utf8proc_uint8_t bytes[4];
  const size_t size = utf8proc_encode_char(code, bytes);
  return {reinterpret_cast<const char*>(bytes), size};
}

bool is_space(char32_t code) {
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  return property.category == UTF8PROC_CATEGORY_ZS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_B ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

bool is_printable(char32_t code) {
  const char group = utf8proc_category_string(code)[0];
  return code == ' ' || (group != 'C' && group != 'Z');
}

size_t find(std::string_view bytes, std::string_view needle, size_t from) {
  const auto* found = static_cast<const char*>(
      memmem(bytes.data() + from, bytes.size() - from, needle.data(), needle.size()));
  const size_t offset = found ? found - bytes.data() : std::string_view::npos;
  spend_scan(std::min(offset, bytes.size()) - from + needle.size());
  return offset;
}

void append_rewritten(MarkedText& out, const Text& text, const Rewriter& rewriter) {
  const std::string_view bytes = text.view();
  spend_steps(bytes.size() / 2);
  size_t written = 0;
  for (size_t offset = 0; offset < bytes.size();) {
    const auto [code, size] = character_at(bytes, offset);
    if (const std::optional<std::string> replacement = rewriter(code, offset)) {
      append(out, text.slice(written, offset));
      append(out, *replacement, text.is_data(offset));
      written = offset + size;
    }
    offset += size;
  }
  append(out, text.slice(written, bytes.size()));
}

std::string_view strip_spaces(std::string_view bytes, Side side) {
  const auto [begin, end] = stripped(bytes, side, is_space);
  return bytes.substr(begin, end - begin);
}

Text strip(const Text& text, Side side, const std::optional<Text>& characters) {
  const auto [begin, end] = stripped(text.view(), side, [&](char32_t code) {
    return characters ? find(characters->view(), encode(code)) != std::string_view::npos
                      : is_space(code);
  });
  return text.slice(begin, end);
}

Text change_case(const Text& text, Case wanted) {
  const std::string_view bytes = text.view();
  MarkedText out;
  char32_t last = ' ';
  append_rewritten(out, text, [&](char32_t code, size_t offset) {
    const char32_t before = std::exchange(last, code);
    if (wanted == Case::upper) return to_upper(code, false);
    if (wanted == Case::jinja_title &&
        (is_space(before) || std::u32string_view(U"-({[<").find(before) != std::string::npos)) {
      return to_upper(code, false);
    }
    if ((wanted == Case::capitalized && offset == 0) ||
        (wanted == Case::python_title && !is_cased(before))) {
      return to_upper(code, true);
    }
    const size_t next = offset + character_at(bytes, offset).size;
    return to_lower(code, is_cased(before) &&
                              (next == bytes.size() || !is_cased(character_at(bytes, next).code)));
  });
  return Text(std::move(out)).as_markup(text.is_markup());
}

Text escape_html(const Text& text) {
  if (text.is_markup()) return text;
  MarkedText out;
  append_rewritten(out, text, [](char32_t code, size_t) -> std::optional<std::string> {
    if (code == '&') return "&amp;";
    if (code == '<') return "&lt;";
    if (code == '>') return "&gt;";
    if (code == '"') return "&#34;";
    if (code == '\'') return "&#39;";
    return std::nullopt;
  });
  return Text(std::move(out)).as_markup();
}

}  // namespace sluice::jinja
