#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice::jinja {

enum class LexemeKind { text, name, string, integer, real, symbol, end };

// The delimiters of tags are symbols: `{{`, `}}`, `{%` and `%}`.
struct Lexeme {
  LexemeKind kind;
  std::string text;  // a string's is unescaped
  size_t line;
};

// Applies whitespace control, trim_blocks and lstrip_blocks. The last lexeme is `end`.
// `line` follows the work, so that it locates an error.
std::vector<Lexeme> lex(std::string_view source, size_t& line);

}  // namespace sluice::jinja
