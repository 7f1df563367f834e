#pragma once

#include <string_view>

#include "text/jinja/value.h"

namespace sluice::jinja {

enum class Operator {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  concatenate,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  not_in,
};

Value operate(Operator op, const Value& left, const Value& right);

// `object.name` prefers a method to an entry, and `object[key]` an entry to a method.
Value get_attribute(const Value& object, std::string_view name);
Value get_item(const Value& object, const Value& key);

// A bound that is left out is None.
Value get_slice(const Value& object, const Value& start, const Value& stop, const Value& step);

}  // namespace sluice::jinja
