#pragma once

#include <set>
#include <string>
#include <vector>

#include "text/jinja/operators.h"
#include "text/jinja/value.h"

namespace sluice::jinja {

// The comments list a node's children.
enum class Form {
  literal,
  variable,
  list,         // items
  tuple,        // items
  dict,         // key, value, key, value...
  attribute,    // object
  item,         // object, key
  slice,        // object, start, stop, step
  call,         // function, arguments
  filter,       // value, arguments
  test,         // value, arguments
  named,        // the value of an argument, or the default of a parameter
  logical_not,  // operand
  logical_and,  // left, right
  logical_or,   // left, right
  sign,         // operand
  binary,       // left, right
  comparison,   // first operand, then for each other a `binary` that has only its right side
  conditional,  // condition, value, other value
  capture,      // a block, whose output is the value

  block,       // statements
  output,      // value
  branch,      // condition, block, condition, block...
  loop,        // target, items, condition, block, block for no items
  assignment,  // target, value
  with,        // target, value, target, value..., block
  macro,       // a `named` for each parameter, block
  break_loop,
  continue_loop,
};

struct Node {
  Form form;
  size_t line;
  std::vector<Node> children;
  std::string name;  // for a loop, "loop" if its block reads that variable
  Value value;
  Operator op = Operator::add;
  size_t height = 1;
};

struct Program {
  Node body;
  std::set<std::string, std::less<>> variables_read;
};

}  // namespace sluice::jinja
