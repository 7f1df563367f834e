#include <algorithm>

#include "base/error.h"
#include "text/jinja/builtins.h"
#include "text/jinja/operators.h"
#include "text/jinja/print.h"

namespace sluice::jinja {
namespace {

bool has_remainder(const Value& value, const Value& divisor, int64_t remainder) {
  return equal(operate(Operator::modulo, value, divisor), remainder);
}

bool is_iterable(const Value& value) {
  return value.is<Text>() || value.is<Sequence>() || value.is<Dict>() || value.is<Undefined>();
}

bool is_only_in_case(const Value& value, Case wanted, Case other) {
  const Text text = to_text(value);
  return equal(text, change_case(text, wanted)) && !equal(text, change_case(text, other));
}

struct Property {
  std::string_view name;
  bool (*holds)(const Value&);
};

constexpr Property properties[] = {
    {"defined", [](const Value& v) { return !v.is<Undefined>(); }},
    {"undefined", [](const Value& v) { return v.is<Undefined>(); }},
    {"none", [](const Value& v) { return v.is<None>(); }},
    {"string", [](const Value& v) { return v.is<Text>(); }},
    {"mapping", [](const Value& v) { return v.is<Dict>(); }},
    {"boolean", [](const Value& v) { return v.is<bool>(); }},
    {"true", [](const Value& v) { return v.is<bool>() && v.truthy(); }},
    {"false", [](const Value& v) { return v.is<bool>() && !v.truthy(); }},
    {"number", [](const Value& v) { return v.is_number(); }},
    {"integer", [](const Value& v) { return v.is<int64_t>() || v.is<uint64_t>(); }},
    {"float", [](const Value& v) { return v.is<double>(); }},
    {"iterable", is_iterable},
    {"sequence",
     [](const Value& v) {
       return is_iterable(v) && !v.is_sequence(SequenceKind::view) &&
              !v.is_sequence(SequenceKind::generator);
     }},
    {"callable", [](const Value& v) { return v.is<Function>() || v.is<Undefined>(); }},
    {"odd", [](const Value& v) { return has_remainder(v, int64_t{2}, 1); }},
    {"even", [](const Value& v) { return has_remainder(v, int64_t{2}, 0); }},
    {"lower", [](const Value& v) { return is_only_in_case(v, Case::lower, Case::upper); }},
    {"upper", [](const Value& v) { return is_only_in_case(v, Case::upper, Case::lower); }},
};

struct Relation {
  std::string_view name;
  Operator op;
};

constexpr Relation relations[] = {
    {"equalto", Operator::equal},
    {"eq", Operator::equal},
    {"==", Operator::equal},
    {"ne", Operator::not_equal},
    {"!=", Operator::not_equal},
    {"lessthan", Operator::less},
    {"lt", Operator::less},
    {"<", Operator::less},
    {"le", Operator::less_equal},
    {"<=", Operator::less_equal},
    {"greaterthan", Operator::greater},
    {"gt", Operator::greater},
    {">", Operator::greater},
    {"ge", Operator::greater_equal},
    {">=", Operator::greater_equal},
    {"in", Operator::in},
};

}  // namespace

bool apply_test(std::string_view name, const Value& value, const Arguments& arguments) {
  if (const auto* property = std::ranges::find(properties, name, &Property::name);
      property != std::end(properties)) {
    arguments.bind({});
    return property->holds(value);
  }
  const auto other = [&] { return *arguments.bind({"other"}, 1)[0]; };
  if (const auto* relation = std::ranges::find(relations, name, &Relation::name);
      relation != std::end(relations)) {
    return operate(relation->op, value, other()).truthy();
  }
  if (name == "divisibleby") return has_remainder(value, other(), 0);
  if (name == "sameas") {
    // Whether other values are one object is an accident of the Python interpreter.
    const Value wanted = other();
    if (!wanted.is<None>() && !wanted.is<bool>()) wanted.fail_not("true, false or none");
    return value.is<bool>() == wanted.is<bool>() && equal(value, wanted);
  }
  fail("the test `{:.40}` is not supported", name);
}

}  // namespace sluice::jinja
