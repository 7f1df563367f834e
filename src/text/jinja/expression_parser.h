#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "text/jinja/lexer.h"
#include "text/jinja/syntax.h"

namespace sluice::jinja {

// Reads lexemes, and the expressions that they form. The parser of statements builds on it.
class ExpressionParser {
 protected:
  // `line` follows the work, so that it locates an error.
  ExpressionParser(std::vector<Lexeme> lexemes, size_t& line)
      : lexemes_(std::move(lexemes)), line_(line) {}

  const Lexeme& peek(size_t ahead = 0) const;
  const Lexeme& take();
  bool at(std::string_view word, size_t ahead = 0) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);
  std::string take_name();
  [[noreturn]] void fail_expected(std::string_view what);

  Node leaf(Form form, std::string name = {}) const;
  Node literal(Value value) const;
  Node wrap(Form form, Node child, std::string name = {}) const;
  static void add(Node& parent, Node child);

  Node expression();
  Node unconditional();  // leaves an `if` to the statement
  Node tuple_of(Node (ExpressionParser::*member)());
  Node filter(Node value);

  size_t depth_ = 0;
  size_t reads_of_loop_ = 0;
  std::set<std::string, std::less<>> variables_read_;

 private:
  enum class Precedence {
    none,
    either,
    both,
    negation,
    comparison,
    sum,
    concatenation,
    product,
    power
  };
  struct Infix;

  const Infix* infix() const;
  Node tighter_than(Precedence floor);
  Node signed_operand();
  Node with_filters(Node value);
  Node test(Node value);
  Node with_postfixes(Node value);
  Node subscript(Node object);
  Node primary();
  Node collection(Form form, std::string_view closer);
  Node number();
  void arguments(Node& call);

  std::vector<Lexeme> lexemes_;
  size_t next_ = 0;
  size_t& line_;
};

}  // namespace sluice::jinja
