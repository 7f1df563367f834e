#include "text/jinja/lexer.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "text/jinja/text.h"

namespace sluice::jinja {
namespace {

constexpr size_t npos = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

// Jinja reads every line ending as LF, and drops the last.
std::string with_plain_newlines(std::string_view source) {
  std::string text;
  for (size_t i = 0; i < source.size(); ++i) {
    if (source.substr(i, 2) != "\r\n") text += source[i] == '\r' ? '\n' : source[i];
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

class Lexer {
 public:
  Lexer(std::string_view source, size_t& line) : source_(source), rest_(source), line_(line) {}

  std::vector<Lexeme> run() {
    while (!rest_.empty()) {
      size_t tag = rest_.find('{');
      while (tag != npos && rest_.substr(tag + 1, 1).find_first_of("{%#") == npos) {
        tag = rest_.find('{', tag + 1);
      }
      text_before(std::min(tag, rest_.size()));
      if (rest_.starts_with("{#")) {
        comment();
      } else if (const size_t size = keyword_tag(rest_, "raw")) {
        raw(size);
      } else if (!rest_.empty()) {
        code();
      }
    }
    add(LexemeKind::end, "");
    return std::move(lexemes_);
  }

 private:
  void add(LexemeKind kind, std::string_view text) {
    lexemes_.push_back({kind, std::string(text), line_});
  }

  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    line_ += std::ranges::count(taken, '\n');
    rest_.remove_prefix(taken.size());
    return taken;
  }

  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  void skip_spaces() { take(rest_.size() - strip_spaces(rest_, Side::left).size()); }

  static size_t opener_size(std::string_view tag) {
    return tag.substr(2, 1).find_first_of("+-") == npos ? 2 : 3;
  }

  void text_before(size_t tag) {
    std::string_view text = rest_.substr(0, tag);
    if (peek(tag + 2) == '-') {
      text = strip_spaces(text, Side::right);
    } else if (tag < rest_.size() && peek(tag + 1) != '{' && peek(tag + 2) != '+') {
      const size_t line_start = text.rfind('\n') + 1;
      const bool starts_line =
          line_start > 0 || rest_.size() == source_.size() || rest_.data()[-1] == '\n';
      if (starts_line && strip_spaces(text.substr(line_start), Side::left).empty()) {
        text = text.substr(0, line_start);
      }
    }
    if (!text.empty()) add(LexemeKind::text, text);
    take(tag);
  }

  // `sign` is the character before the tag's closing delimiter.
  void trim_after(char sign, bool is_block) {
    if (sign == '-') {
      skip_spaces();
    } else if (is_block && sign != '+' && peek() == '\n') {
      take(1);
    }
  }

  void comment() {
    const size_t start = opener_size(rest_);
    const size_t end = rest_.find("#}", start);
    if (end == npos) fail("a comment is not closed");
    const char sign = end > start ? rest_[end - 1] : ' ';
    take(end + 2);
    trim_after(sign, true);
  }

  // The size of `{% keyword %}` if `text` starts with it, or else 0.
  static size_t keyword_tag(std::string_view text, std::string_view keyword) {
    if (!text.starts_with("{%")) return 0;
    std::string_view inside = strip_spaces(text.substr(opener_size(text)), Side::left);
    if (!inside.starts_with(keyword)) return 0;
    inside = strip_spaces(inside.substr(keyword.size()), Side::left);
    if (inside.starts_with('-') || inside.starts_with('+')) inside.remove_prefix(1);
    return inside.starts_with("%}") ? text.size() - inside.size() + 2 : 0;
  }

  void raw(size_t opening_size) {
    trim_after(take(opening_size)[opening_size - 3], false);
    for (size_t tag = rest_.find("{%"); tag != npos; tag = rest_.find("{%", tag + 1)) {
      if (const size_t size = keyword_tag(rest_.substr(tag), "endraw")) {
        text_before(tag);
        return trim_after(take(size)[size - 3], true);
      }
    }
    fail("`raw` is not closed");
  }

  void code() {
    const bool is_block = peek(1) == '%';
    const std::string_view closer = is_block ? "%}" : "}}";
    add(LexemeKind::symbol, rest_.substr(0, 2));
    take(opener_size(rest_));
    for (int64_t open_braces = 0;;) {
      skip_spaces();
      if (rest_.empty()) fail("a tag is not closed with `{}`", closer);
      const char sign = peek();
      const size_t signs = sign == '-' || (is_block && sign == '+') ? 1 : 0;
      if (open_braces == 0 && rest_.substr(signs).starts_with(closer)) {
        add(LexemeKind::symbol, closer);
        take(signs + 2);
        return trim_after(sign, is_block);
      }
      open_braces += (sign == '{') - (sign == '}');
      lexeme();
    }
  }

  void lexeme() {
    if (peek() == '"' || peek() == '\'') return string();
    if (is_digit(peek())) return number();
    if (is_word(peek())) {
      return add(LexemeKind::name, take(std::ranges::find_if_not(rest_, is_word) - rest_.begin()));
    }
    for (const std::string_view pair : {"==", "!=", "<=", ">=", "//", "**"}) {
      if (rest_.starts_with(pair)) return add(LexemeKind::symbol, take(2));
    }
    if (std::string_view("+-*/%~()[]{}<>=.,:|").find(peek()) == npos) {
      fail("the character `{}` is not expected", rest_.substr(0, character_at(rest_, 0).size));
    }
    add(LexemeKind::symbol, take(1));
  }

  size_t digits_end(size_t at) const {
    while (is_digit(peek(at)) || (peek(at) == '_' && is_digit(peek(at + 1)))) ++at;
    return at;
  }

  void number() {
    const size_t whole = digits_end(0);
    size_t end = whole;
    // In `rows.0.1` both numbers are indices.
    if (rest_.data()[-1] != '.') {
      if (peek(end) == '.' && is_digit(peek(end + 1))) end = digits_end(end + 1);
      const size_t exponent = end + (peek(end + 1) == '+' || peek(end + 1) == '-' ? 2 : 1);
      if ((peek(end) | 0x20) == 'e' && is_digit(peek(exponent))) end = digits_end(exponent);
    }
    add(end == whole ? LexemeKind::integer : LexemeKind::real, take(end));
    std::erase(lexemes_.back().text, '_');
  }

  void string() {
    const char quote = peek();
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) fail("a string is not closed");
    std::string text;
    for (std::string_view body = rest_.substr(1, end - 1); !body.empty();) {
      const char next = body[0];
      body.remove_prefix(1);
      text += next == '\\' ? unescape(body) : std::string(1, next);
    }
    add(LexemeKind::string, text);
    take(end + 1);
  }

  // Consumes what follows a backslash.
  static std::string unescape(std::string_view& body) {
    const char letter = body[0];
    if (letter == 'N' || (letter & 0x80) != 0) fail("an escape in a string is not supported");
    const bool octal = letter >= '0' && letter <= '7';
    if (!octal) body.remove_prefix(1);
    if (letter == '\n') return "";
    if (const size_t known = std::string_view("\\'\"abfnrtv").find(letter); known != npos) {
      return {"\\'\"\a\b\f\n\r\t\v"[known]};
    }
    const size_t wanted = octal ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (wanted == 0) return {'\\', letter};
    uint32_t code = 0;
    const std::string_view digits = body.substr(0, wanted);
    const char* first = digits.data();
    const size_t size =
        std::from_chars(first, first + digits.size(), code, octal ? 8 : 16).ptr - first;
    if ((!octal && size < wanted) || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
      fail("an escape in a string is not a character");
    }
    body.remove_prefix(size);
    return encode(code);
  }

  std::string_view source_;
  std::string_view rest_;
  size_t& line_;
  std::vector<Lexeme> lexemes_;
};

}  // namespace

std::vector<Lexeme> lex(std::string_view source, size_t& line) {
  const std::string text = with_plain_newlines(source);
  return Lexer(text, line).run();
}

}  // namespace sluice::jinja
