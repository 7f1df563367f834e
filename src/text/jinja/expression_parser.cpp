#include "text/jinja/expression_parser.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "text/jinja/limits.h"

namespace sluice::jinja {

struct ExpressionParser::Infix {
  std::string_view word;
  Precedence precedence;
  Operator op;
  Form form = Form::binary;
};

const Lexeme& ExpressionParser::peek(size_t ahead) const {
  return lexemes_[std::min(next_ + ahead, lexemes_.size() - 1)];
}

const Lexeme& ExpressionParser::take() {
  const Lexeme& taken = peek();
  line_ = taken.line;
  ++next_;
  return taken;
}

bool ExpressionParser::at(std::string_view word, size_t ahead) const {
  const Lexeme& lexeme = peek(ahead);
  return (lexeme.kind == LexemeKind::name || lexeme.kind == LexemeKind::symbol) &&
         lexeme.text == word;
}

bool ExpressionParser::accept(std::string_view word) {
  if (!at(word)) return false;
  take();
  return true;
}

void ExpressionParser::expect(std::string_view word) {
  if (!accept(word)) fail_expected(fmt::format("`{}`", word));
}

std::string ExpressionParser::take_name() {
  if (peek().kind != LexemeKind::name) fail_expected("a name");
  return take().text;
}

void ExpressionParser::fail_expected(std::string_view what) {
  const Lexeme& found = take();
  if (found.kind == LexemeKind::end) fail("expected {}, but the template ends", what);
  fail("expected {}, but found `{:.40}`", what, found.text);
}

Node ExpressionParser::leaf(Form form, std::string name) const {
  return {.form = form, .line = line_, .name = std::move(name)};
}

Node ExpressionParser::literal(Value value) const {
  return {.form = Form::literal, .line = line_, .value = std::move(value)};
}

Node ExpressionParser::wrap(Form form, Node child, std::string name) const {
  Node node = leaf(form, std::move(name));
  add(node, std::move(child));
  return node;
}

// A chain such as `a + b + c` is parsed by a loop, but its tree is as deep as it is long.
void ExpressionParser::add(Node& parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  check_depth(parent.height, max_syntax_depth);
  parent.children.push_back(std::move(child));
}

Node ExpressionParser::tuple_of(Node (ExpressionParser::*member)()) {
  Node first = (this->*member)();
  if (!at(",")) return first;
  Node tuple = wrap(Form::tuple, std::move(first));
  while (accept(",") && !at(")") && !at("}}") && !at("%}")) add(tuple, (this->*member)());
  return tuple;
}

Node ExpressionParser::expression() {
  const Nesting nesting(depth_, max_syntax_depth);
  Node value = unconditional();
  while (accept("if")) {
    Node choice = wrap(Form::conditional, unconditional());
    add(choice, std::move(value));
    add(choice, accept("else") ? expression() : literal({}));
    value = std::move(choice);
  }
  return value;
}

Node ExpressionParser::unconditional() { return tighter_than(Precedence::none); }

const ExpressionParser::Infix* ExpressionParser::infix() const {
  static constexpr Infix infixes[] = {
      {"or", Precedence::either, {}, Form::logical_or},
      {"and", Precedence::both, {}, Form::logical_and},
      {"==", Precedence::comparison, Operator::equal},
      {"!=", Precedence::comparison, Operator::not_equal},
      {"<", Precedence::comparison, Operator::less},
      {"<=", Precedence::comparison, Operator::less_equal},
      {">", Precedence::comparison, Operator::greater},
      {">=", Precedence::comparison, Operator::greater_equal},
      {"in", Precedence::comparison, Operator::in},
      {"not", Precedence::comparison, Operator::not_in},
      {"+", Precedence::sum, Operator::add},
      {"-", Precedence::sum, Operator::subtract},
      {"~", Precedence::concatenation, Operator::concatenate},
      {"*", Precedence::product, Operator::multiply},
      {"/", Precedence::product, Operator::divide},
      {"//", Precedence::product, Operator::floor_divide},
      {"%", Precedence::product, Operator::modulo},
      {"**", Precedence::power, Operator::power},
  };
  const auto* found = std::ranges::find_if(infixes, [&](const Infix& one) { return at(one.word); });
  return found == std::end(infixes) ? nullptr : found;
}

Node ExpressionParser::tighter_than(Precedence floor) {
  const Nesting nesting(depth_, max_syntax_depth);
  Node left = floor < Precedence::negation && accept("not")
                  ? wrap(Form::logical_not, tighter_than(Precedence::both))
                  : with_filters(signed_operand());
  bool in_comparison = false;
  for (const Infix* next = infix(); next && next->precedence > floor; next = infix()) {
    take();
    if (next->op == Operator::not_in) expect("in");
    Node operation = leaf(next->form);
    operation.op = next->op;
    if (next->precedence == Precedence::comparison) {
      if (!in_comparison) left = wrap(Form::comparison, std::move(left));
      in_comparison = true;
      add(operation, tighter_than(next->precedence));
      add(left, std::move(operation));
    } else {
      add(operation, std::move(left));
      add(operation, tighter_than(next->precedence));
      left = std::move(operation);
    }
  }
  return left;
}

Node ExpressionParser::signed_operand() {
  if (!at("-") && !at("+")) return with_postfixes(primary());
  const Nesting nesting(depth_, max_syntax_depth);
  Node node = leaf(Form::sign);
  node.value = int64_t{take().text == "-" ? -1 : 1};
  add(node, signed_operand());
  return node;
}

Node ExpressionParser::with_filters(Node value) {
  while (at("|") || at("is")) {
    value = take().text == "|" ? filter(std::move(value)) : test(std::move(value));
  }
  return value;
}

Node ExpressionParser::filter(Node value) {
  Node node = wrap(Form::filter, std::move(value), take_name());
  if (accept("(")) arguments(node);
  return node;
}

Node ExpressionParser::test(Node value) {
  const bool negated = accept("not");
  Node node = wrap(Form::test, std::move(value), take_name());
  if (accept("(")) {
    arguments(node);
  } else if (at("[") || at("{") ||
             (peek().kind != LexemeKind::symbol && !at("else") && !at("or") && !at("and"))) {
    add(node, with_postfixes(primary()));
  }
  if (negated) return wrap(Form::logical_not, std::move(node));
  return node;
}

void ExpressionParser::arguments(Node& call) {
  while (!at(")")) {
    if (at("=", 1)) {
      Node named = leaf(Form::named, take_name());
      take();
      add(named, expression());
      add(call, std::move(named));
    } else {
      if (call.children.back().form == Form::named) fail_expected("a named argument");
      add(call, expression());
    }
    if (!accept(",")) break;
  }
  expect(")");
}

Node ExpressionParser::with_postfixes(Node value) {
  for (;;) {
    if (accept("(")) {
      value = wrap(Form::call, std::move(value));
      arguments(value);
    } else if (accept("[")) {
      value = subscript(std::move(value));
    } else if (!accept(".")) {
      return value;
    } else if (peek().kind == LexemeKind::integer) {
      value = wrap(Form::item, std::move(value));
      add(value, number());
    } else {
      value = wrap(Form::attribute, std::move(value), take_name());
    }
  }
}

Node ExpressionParser::subscript(Node object) {
  Node node = wrap(Form::item, std::move(object));
  add(node, at(":") ? literal(None{}) : expression());
  if (at(":")) {
    node.form = Form::slice;
    for (int bound = 0; bound < 2; ++bound) {
      add(node, accept(":") && !at(":") && !at("]") ? expression() : literal(None{}));
    }
  }
  expect("]");
  return node;
}

Node ExpressionParser::primary() {
  if (accept("true") || accept("True")) return literal(true);
  if (accept("false") || accept("False")) return literal(false);
  if (accept("none") || accept("None")) return literal(None{});
  if (accept("[")) return collection(Form::list, "]");
  if (accept("{")) return collection(Form::dict, "}");
  if (accept("(")) {
    Node inner = at(")") ? leaf(Form::tuple) : tuple_of(&ExpressionParser::expression);
    expect(")");
    return inner;
  }
  if (peek().kind == LexemeKind::integer || peek().kind == LexemeKind::real) return number();
  if (peek().kind == LexemeKind::string) {
    std::string text;
    while (peek().kind == LexemeKind::string) text += take().text;
    return literal(Text::literal(text));
  }
  if (peek().kind != LexemeKind::name) fail_expected("a value");
  if (at("loop")) ++reads_of_loop_;
  variables_read_.insert(peek().text);
  return leaf(Form::variable, take_name());
}

Node ExpressionParser::collection(Form form, std::string_view closer) {
  Node node = leaf(form);
  while (!at(closer)) {
    add(node, expression());
    if (form == Form::dict) {
      expect(":");
      add(node, expression());
    }
    if (!accept(",")) break;
  }
  expect(closer);
  return node;
}

Node ExpressionParser::number() {
  const Lexeme& lexeme = take();
  const std::string& digits = lexeme.text;
  const auto read = [&](auto number) {
    if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc()) {
      fail("the number {:.40} is out of range", digits);
    }
    return literal(number);
  };
  return lexeme.kind == LexemeKind::real ? read(0.0) : read(int64_t{0});
}

}  // namespace sluice::jinja
