#include "text/jinja/parser.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "text/jinja/expression_parser.h"
#include "text/jinja/limits.h"
#include "text/jinja/shadowing.h"

namespace sluice::jinja {
namespace {

class Parser : ExpressionParser {
 public:
  Parser(std::string_view source, size_t& line) : ExpressionParser(lex(source, line), line) {}

  Program program() {
    Node body = statements_until({});
    shadow_assigned_names(body);
    return {std::move(body), std::move(variables_read_)};
  }

 private:
  // Stops before the name of a closing tag. With no such names, it reads to the end.
  Node statements_until(std::initializer_list<std::string_view> closers) {
    const Nesting nesting(depth_, max_syntax_depth);
    Node node = leaf(Form::block);
    while (peek().kind != LexemeKind::end) {
      if (peek().kind == LexemeKind::text) {
        add(node, wrap(Form::output, literal(Text::literal(take().text))));
      } else if (accept("{{")) {
        add(node, wrap(Form::output, values()));
        expect("}}");
      } else {
        expect("{%");
        if (std::ranges::any_of(closers, [&](std::string_view word) { return at(word); }))
          return node;
        add(node, statement());
        expect("%}");
      }
    }
    if (closers.size() > 0) fail_expected(fmt::format("`{}`", *closers.begin()));
    return node;
  }

  Node block(std::initializer_list<std::string_view> closers) {
    accept(":");
    expect("%}");
    return statements_until(closers);
  }

  // A block that `break` and `continue` cannot leave.
  Node closed_block(std::string_view closer) {
    const bool outer = std::exchange(in_loop_, false);
    Node body = block({closer});
    take();
    in_loop_ = outer;
    return body;
  }

  Node values() { return tuple_of(&Parser::expression); }

  Node statement() {
    const std::string tag = take_name();
    if (tag == "if") return branch();
    if (tag == "for") return loop();
    if (tag == "set") return assignment();
    if (tag == "macro") return macro();
    if (tag == "with") return with();
    if (tag == "filter")
      return wrap(Form::output, filtered_capture(filter(leaf(Form::capture)), "endfilter"));
    if (tag == "generation")
      return wrap(Form::output, wrap(Form::capture, closed_block("endgeneration")));
    if (tag == "break" && in_loop_) return leaf(Form::break_loop);
    if (tag == "continue" && in_loop_) return leaf(Form::continue_loop);
    fail("the tag `{:.40}` is out of place or not supported", tag);
  }

  Node branch() {
    Node node = leaf(Form::branch);
    do {
      add(node, tuple_of(&Parser::unconditional));
      add(node, block({"endif", "elif", "else"}));
    } while (accept("elif"));
    if (accept("else")) {
      add(node, literal(true));
      add(node, block({"endif"}));
    }
    take();
    return node;
  }

  Node single_target() {
    if (!accept("(")) return leaf(Form::variable, take_name());
    Node inner = target();
    expect(")");
    return inner;
  }

  Node target() {
    const Nesting nesting(depth_, max_syntax_depth);
    Node first = single_target();
    if (!at(",")) return first;
    Node tuple = wrap(Form::tuple, std::move(first));
    while (accept(",")) add(tuple, single_target());
    return tuple;
  }

  Node loop() {
    Node node = wrap(Form::loop, target());
    expect("in");
    add(node, tuple_of(&Parser::unconditional));
    add(node, accept("if") ? expression() : literal(true));
    const size_t outer_reads = std::exchange(reads_of_loop_, 0);
    const bool outer = std::exchange(in_loop_, true);
    add(node, block({"endfor", "else"}));
    in_loop_ = outer;
    if (std::exchange(reads_of_loop_, outer_reads) > 0) node.name = "loop";
    add(node, accept("else") ? block({"endfor"}) : leaf(Form::block));
    take();
    return node;
  }

  Node assignment() {
    Node assigned = target();
    if (assigned.form == Form::variable && accept(".")) {
      assigned = wrap(Form::attribute, std::move(assigned), take_name());
    }
    Node node = wrap(Form::assignment, std::move(assigned));
    add(node, accept("=") ? values() : filtered_capture(leaf(Form::capture), "endset"));
    return node;
  }

  // The filters are written before the block that they apply to, so its capture is filled last.
  Node filtered_capture(Node value, std::string_view closer) {
    while (accept("|")) value = filter(std::move(value));
    Node body = closed_block(closer);
    Node* inner = &value;
    for (; inner->form != Form::capture; inner = &inner->children[0]) inner->height += body.height;
    add(*inner, std::move(body));
    return value;
  }

  Node macro() {
    Node node = leaf(Form::macro, take_name());
    expect("(");
    while (!at(")")) {
      Node parameter = leaf(Form::named, take_name());
      if (accept("=")) add(parameter, expression());
      add(node, std::move(parameter));
      if (!accept(",")) break;
    }
    expect(")");
    add(node, closed_block("endmacro"));
    return node;
  }

  Node with() {
    Node node = leaf(Form::with);
    while (!at("%}")) {
      if (!node.children.empty()) expect(",");
      add(node, target());
      expect("=");
      add(node, expression());
    }
    add(node, block({"endwith"}));
    take();
    return node;
  }

  bool in_loop_ = false;
};

}  // namespace

Program parse(std::string_view source) {
  if (source.size() > max_source_bytes) {
    fail("The chat template is larger than the limit of {}.", human_bytes(max_source_bytes));
  }
  if (!is_utf8(source)) fail("The chat template is not UTF-8 text. Save it as UTF-8.");
  size_t line = 1;
  try {
    return Parser(source, line).program();
  } catch (const Error& error) {
    fail("The chat template cannot be read at line {}: {}.", line, error.what());
  }
}

}  // namespace sluice::jinja
