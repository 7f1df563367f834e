#include <algorithm>
#include <charconv>
#include <cmath>
#include <list>
#include <numeric>

#include "base/error.h"
#include "text/jinja/builtins.h"
#include "text/jinja/limits.h"
#include "text/jinja/operators.h"
#include "text/jinja/print.h"

namespace sluice::jinja {
namespace {

using Argument = std::optional<Value>;

Value generator(Items items) { return Sequence{std::move(items), SequenceKind::generator}; }

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  spend_scan(text.size());
  text = strip_spaces(text, Side::both);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Follows an `attribute` argument such as "function.name" or "0".
Value follow(Value item, const Argument& path) {
  if (!given(path)) return item;
  if (!path->is<Text>()) return get_item(item, *path);
  const Text& text = path->text();
  for (size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(find(text.view(), ".", begin), text.size());
    const Text part = text.slice(begin, end);
    const std::optional<uint64_t> index = parse_number<uint64_t>(part.view());
    item = get_item(item, index ? Value(*index) : Value(part));
  }
  return item;
}

Items keys_of(const Items& items, const Argument& case_sensitive, const Argument& path) {
  Items keys;
  for (const Value& item : items) {
    const Value key = follow(item, path);
    keys.push_back(key.is<Text>() && !enabled(case_sensitive) ? change_case(key.text(), Case::lower)
                                                              : key);
  }
  return keys;
}

Value sorted_by(const Items& items, const Items& keys, bool reverse) {
  // A list's sort is stable, and stays in bounds when a NaN breaks the order.
  std::list<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  // Equal keys need no order of their own: all may be none or undefined.
  order.sort([&](size_t a, size_t b) {
    return !equal(keys[a], keys[b]) && (reverse ? less(keys[b], keys[a]) : less(keys[a], keys[b]));
  });
  Sequence sorted;
  for (const size_t index : order) sorted.items.push_back(items[index]);
  return sorted;
}

Value sort(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"reverse", "case_sensitive", "attribute"});
  if (given(bound[2]) && find(to_text(*bound[2]).view(), ",") != std::string_view::npos) {
    fail("sorting by several attributes is not supported");
  }
  const Items items = iterate(value);
  return sorted_by(items, keys_of(items, bound[1], bound[2]), enabled(bound[0]));
}

Value dictsort(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"case_sensitive", "by", "reverse"});
  const std::string_view by = bound[1] ? bound[1]->text().view() : "key";
  if (by != "key" && by != "value") fail("dictsort sorts by 'key' or by 'value'");
  const Items items = pairs(value.entries());
  return sorted_by(items, keys_of(items, bound[0], int64_t{by == "value"}), enabled(bound[2]));
}

Value unique(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"case_sensitive", "attribute"});
  const Items items = iterate(value);
  const Items keys = keys_of(items, bound[0], bound[1]);
  Entries seen;
  Items kept;
  for (size_t i = 0; i < items.size(); ++i) {
    store(seen, keys[i], {});
    if (seen.size() > kept.size()) kept.push_back(items[i]);
  }
  return generator(std::move(kept));
}

template <bool greatest>
Value extreme(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"case_sensitive", "attribute"});
  const Items items = iterate(value);
  if (items.empty()) return {};
  const Items keys = keys_of(items, bound[0], bound[1]);
  const auto best =
      greatest ? std::ranges::max_element(keys, less) : std::ranges::min_element(keys, less);
  return items[best - keys.begin()];
}

Value sum(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"attribute", "start"});
  Value total = bound[1].value_or(int64_t{0});
  for (const Value& item : iterate(value))
    total = operate(Operator::add, total, follow(item, bound[0]));
  return total;
}

Arguments arguments_after(const Arguments& arguments, size_t count) {
  return {{arguments.positional.begin() + count, arguments.positional.end()}, arguments.named};
}

template <bool keep, bool by_attribute>
Value select(const Value& value, const Arguments& arguments) {
  if (!value.truthy()) return generator({});
  const Items& words = arguments.positional;
  constexpr size_t test_at = by_attribute ? 1 : 0;
  if (by_attribute && words.empty()) fail("the name of an attribute is missing");
  const bool has_test = words.size() > test_at;
  const Arguments rest = has_test ? arguments_after(arguments, test_at + 1) : Arguments{};
  Items kept;
  for (const Value& item : iterate(value)) {
    const Value subject = by_attribute ? follow(item, words[0]) : item;
    const bool passes =
        has_test ? apply_test(words[test_at].text().view(), subject, rest) : subject.truthy();
    if (passes == keep) kept.push_back(item);
  }
  return generator(std::move(kept));
}

Value map(const Value& value, const Arguments& arguments) {
  if (!value.truthy()) return generator({});
  Items items = iterate(value);
  if (arguments.positional.empty()) {
    const auto bound = arguments.bind({"attribute", "default"}, 1);
    for (Value& item : items) {
      item = follow(item, bound[0]);
      if (item.is<Undefined>() && given(bound[1])) item = *bound[1];
    }
  } else {
    const std::string name(arguments.positional[0].text().view());
    // A character is a string that holds itself, so no value's depth bounds this recursion.
    if (name == "map") check_depth(arguments.positional.size(), max_value_depth);
    const Arguments rest = arguments_after(arguments, 1);
    for (Value& item : items) item = apply_filter(name, item, rest);
  }
  return generator(std::move(items));
}

Value first(const Value& value, const Arguments&) {
  const auto* sequence = value.get<Sequence>();
  if (!sequence) return get_item(value.is<Text>() ? value : Sequence{iterate(value)}, int64_t{0});
  if (sequence->taken == sequence->items.size())
    return get_item(Sequence{iterate(value)}, int64_t{0});
  return sequence->items[sequence->kind == SequenceKind::generator ? sequence->taken++ : 0];
}

Value last(const Value& value, const Arguments&) {
  if (value.is_sequence(SequenceKind::generator)) value.fail_not("a list");
  const bool indexed = value.is<Text>() || value.is_sequence(SequenceKind::list);
  return get_item(indexed ? value : Sequence{iterate(value)}, int64_t{-1});
}

Value reverse(const Value& value, const Arguments&) {
  Items items = iterate(value);
  std::ranges::reverse(items);
  if (value.is<Text>()) return join(items, {});
  if (value.is_sequence(SequenceKind::generator)) return Sequence{std::move(items)};
  return generator(std::move(items));
}

Value joined(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"d", "attribute"});
  Items items = iterate(value);
  for (Value& item : items) item = to_text(follow(item, bound[1]));
  return join(items, to_text(bound[0].value_or(Value())));
}

Value or_default(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"default_value", "boolean"});
  const bool missing = enabled(bound[1]) ? !value.truthy() : value.is<Undefined>();
  return missing ? bound[0].value_or(Text()) : value;
}

Text indentation(const Value& width) {
  return width.is<Text>() ? width.text()
                          : operate(Operator::multiply, Text::literal(" "), width).text();
}

Value indent(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"width", "first", "blank"});
  const Text prefix = indentation(bound[0].value_or(int64_t{4}));
  const Text text = value.text() + Text::literal("\n");
  const Items lines = split_lines(text, false);
  MarkedText out;
  size_t next = 0;
  for (const Value& line : lines) {
    const bool is_first = &line == lines.data();
    if (!is_first) append(out, "\n", text.is_data(next));
    if (is_first ? enabled(bound[1]) : line.truthy() || enabled(bound[2])) append(out, prefix);
    append(out, line.text());
    next = line.text().view().data() + line.text().size() - text.view().data();
  }
  return Text(std::move(out)).as_markup(value.text().is_markup());
}

Value tojson(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"ensure_ascii", "indent", "separators", "sort_keys"});
  JsonStyle style{.ensure_ascii = enabled(bound[0]),
                  .sort_keys = enabled(bound[3]),
                  .item_separator = Text::literal(given(bound[1]) ? "," : ", "),
                  .key_separator = Text::literal(": ")};
  if (given(bound[1])) style.indent = indentation(*bound[1]);
  if (given(bound[2])) {
    const Items separators = iterate(*bound[2]);
    if (separators.size() != 2) bound[2]->fail_not("two separators");
    style.item_separator = separators[0].text();
    style.key_separator = separators[1].text();
  }
  return to_json(value, style);
}

std::optional<double> as_float(const Value& value) {
  if (value.is<Text>()) return parse_number<double>(value.text().view());
  if (value.is_number() || value.is<Undefined>()) return value.number();
  return std::nullopt;
}

Value to_float(const Value& value, const Arguments& arguments) {
  const std::optional<double> number = as_float(value);
  return number ? *number : arguments.bind({"default"})[0].value_or(0.0);
}

Value to_int(const Value& value, const Arguments& arguments) {
  const Argument otherwise = arguments.bind({"default"})[0];
  if (value.is_integer()) return value.integer();
  if (value.is<Text>()) {
    if (const auto whole = parse_number<int64_t>(value.text().view())) return *whole;
  }
  const std::optional<double> number = as_float(value);
  if (!number || std::isnan(*number)) return otherwise.value_or(int64_t{0});
  if (std::abs(*number) >= 0x1p63) fail("an integer does not fit in 64 bits");
  return static_cast<int64_t>(*number);
}

Value rounded(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"precision", "method"});
  const int64_t digits = bound[0] ? bound[0]->integer() : 0;
  if (digits < 0 || digits > 20) fail("rounding to {} digits is not supported", digits);
  const std::string_view method = bound[1] ? bound[1]->text().view() : "common";
  if (method == "common") {
    if (value.is_integer()) return value.integer();
    return parse_number<double>(fmt::format("{:.{}f}", value.number(), digits))
        .value_or(value.number());
  }
  if (method != "ceil" && method != "floor") fail("round takes 'common', 'ceil' or 'floor'");
  const double scale = std::pow(10.0, digits);
  const double scaled = value.number() * scale;
  return ((method == "ceil" ? std::ceil(scaled) : std::floor(scaled)) + 0.0) / scale;
}

Value absolute(const Value& value, const Arguments&) {
  if (value.is<double>()) return std::abs(value.number());
  return operate(Operator::multiply, value, int64_t{value.number() < 0 ? -1 : 1});
}

Value trim(const Value& value, const Arguments& arguments) {
  const Argument characters = arguments.bind({"chars"})[0];
  const Text text = to_text(value);
  return given(characters) ? strip(text, Side::both, characters->text()) : strip(text, Side::both);
}

Value replaced(const Value& value, const Arguments& arguments) {
  const auto bound = arguments.bind({"old", "new", "count"}, 2);
  return replace(to_text(value),
                 {{to_text(*bound[0]), to_text(*bound[1]), bound[2].value_or(None{})}});
}

Value items_of(const Value& value, const Arguments&) {
  return generator(value.is<Undefined>() ? Items{} : pairs(value.entries()));
}

template <Case wanted>
Value in_case(const Value& value, const Arguments&) {
  return change_case(to_text(value), wanted);
}

Value length_of(const Value& value, const Arguments&) { return uint64_t{length(value)}; }
Value escaped(const Value& value, const Arguments&) { return escape_html(to_text(value)); }

struct Filter {
  std::string_view name;
  Value (*apply)(const Value&, const Arguments&);
};

constexpr Filter filters[] = {
    {"tojson", tojson},
    {"length", length_of},
    {"count", length_of},
    {"trim", trim},
    {"default", or_default},
    {"d", or_default},
    {"join", joined},
    {"items", items_of},
    {"upper", in_case<Case::upper>},
    {"lower", in_case<Case::lower>},
    {"capitalize", in_case<Case::capitalized>},
    {"title", in_case<Case::jinja_title>},
    {"replace", replaced},
    {"indent", indent},
    {"escape", escaped},
    {"e", escaped},
    {"select", select<true, false>},
    {"reject", select<false, false>},
    {"selectattr", select<true, true>},
    {"rejectattr", select<false, true>},
    {"map", map},
    {"first", first},
    {"last", last},
    {"reverse", reverse},
    {"sort", sort},
    {"dictsort", dictsort},
    {"unique", unique},
    {"min", extreme<false>},
    {"max", extreme<true>},
    {"sum", sum},
    {"int", to_int},
    {"float", to_float},
    {"round", rounded},
    {"abs", absolute},
    {"string", [](const Value& v, const Arguments&) -> Value { return to_text(v); }},
    {"safe", [](const Value& v, const Arguments&) -> Value { return to_text(v).as_markup(); }},
    {"list", [](const Value& v, const Arguments&) -> Value { return Sequence{iterate(v)}; }},
    {"format",
     [](const Value& v, const Arguments& arguments) -> Value {
       return format_percent(to_text(v), arguments.positional);
     }},
};

}  // namespace

Value apply_filter(std::string_view name, const Value& value, const Arguments& arguments) {
  const auto* filter = std::ranges::find(filters, name, &Filter::name);
  if (filter == std::end(filters)) fail("the filter `{:.40}` is not supported", name);
  spend_steps(1 + arguments.positional.size() + arguments.named.size());
  Value result = filter->apply(value, arguments);
  // Jinja's generators look at an item only when it is wanted, and ours at once. Where that could
  // show, the template is refused.
  const auto* source = value.get<Sequence>();
  if (source && name != "reverse" && result.is_sequence(SequenceKind::generator)) {
    if (std::ranges::any_of(source->items, &Value::is<Namespace>))
      fail("the filter `{}` cannot take namespaces", name);
    source->is_lent = source->kind == SequenceKind::generator;
  }
  return result;
}

}  // namespace sluice::jinja
