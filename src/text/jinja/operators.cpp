#include "text/jinja/operators.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "text/jinja/builtins.h"
#include "text/jinja/limits.h"
#include "text/jinja/print.h"

namespace sluice::jinja {
namespace {

[[noreturn]] void fail_overflow() { fail("an integer does not fit in 64 bits"); }

int64_t product(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail_overflow();
  return result;
}

int64_t integer_arithmetic(Operator op, int64_t a, int64_t b) {
  int64_t result = 1;
  switch (op) {
    case Operator::add:
      if (__builtin_add_overflow(a, b, &result)) fail_overflow();
      return result;
    case Operator::subtract:
      if (__builtin_sub_overflow(a, b, &result)) fail_overflow();
      return result;
    case Operator::multiply:
      return product(a, b);
    case Operator::power:
      for (; b > 0; b /= 2) {
        if (b % 2 == 1) result = product(result, a);
        if (b > 1) a = product(a, a);
      }
      return result;
    default:
      // The least integer divided by -1 traps.
      if (b == -1) return op == Operator::modulo ? 0 : product(a, b);
      const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
      return op == Operator::modulo ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
  }
}

double float_arithmetic(Operator op, double a, double b) {
  if (op == Operator::add) return a + b;
  if (op == Operator::subtract) return a - b;
  if (op == Operator::multiply) return a * b;
  if (op == Operator::divide) return a / b;
  if (op == Operator::power) {
    const double power = std::pow(a, b);
    if (!std::isfinite(power)) fail("a power is not a finite number");
    return power;
  }
  double rest = std::fmod(a, b);
  if (rest != 0 && (rest < 0) != (b < 0)) rest += b;
  return op == Operator::modulo ? std::copysign(rest, b) : std::round((a - rest) / b);
}

Value arithmetic(Operator op, const Value& left, const Value& right) {
  const double a = left.number();
  const double b = right.number();
  if (b == 0 &&
      (op == Operator::divide || op == Operator::floor_divide || op == Operator::modulo)) {
    fail("a number is divided by zero");
  }
  if (left.is<double>() || right.is<double>() || op == Operator::divide ||
      (op == Operator::power && b < 0)) {
    return float_arithmetic(op, a, b);
  }
  return integer_arithmetic(op, left.integer(), right.integer());
}

bool is_list_or_tuple(const Value& value) {
  return value.is_sequence(SequenceKind::list) || value.is_sequence(SequenceKind::tuple);
}

bool is_indexable(const Value& value) {
  return is_list_or_tuple(value) || value.is_sequence(SequenceKind::range);
}

Value add(const Value& left, const Value& right) {
  if (const auto* text = left.get<Text>()) {
    if (!text->is_markup() && !right.text().is_markup()) return *text + right.text();
    return (escape_html(*text) + escape_html(right.text())).as_markup();
  }
  if (!is_list_or_tuple(left)) return arithmetic(Operator::add, left, right);
  Sequence sum = *left.get<Sequence>();
  if (!right.is_sequence(sum.kind)) right.fail_not(left.description());
  const Items& more = right.get<Sequence>()->items;
  sum.items.insert(sum.items.end(), more.begin(), more.end());
  return sum;
}

Value repeat(const Value& value, int64_t count) {
  if (const auto* text = value.get<Text>()) {
    MarkedText out;
    for (int64_t i = 0; i < count && text->size() > 0; ++i) {
      spend_steps(1);
      append(out, *text);
    }
    return Text(std::move(out)).as_markup(text->is_markup());
  }
  const Sequence& once = *value.get<Sequence>();
  Sequence repeated{.kind = once.kind};
  for (int64_t i = 0; i < count && !once.items.empty(); ++i) {
    spend_bytes(once.items.size() * sizeof(Value));
    repeated.items.insert(repeated.items.end(), once.items.begin(), once.items.end());
  }
  return repeated;
}

bool contains(const Value& whole, const Value& part) {
  if (const auto* text = whole.get<Text>()) {
    return find(text->view(), part.text().view()) != std::string_view::npos;
  }
  if (whole.is<Dict>()) return lookup(whole.entries(), part) != nullptr;
  const auto matches = [&](const Value& item) { return equal(item, part); };
  if (is_indexable(whole)) return std::ranges::any_of(whole.get<Sequence>()->items, matches);
  return std::ranges::any_of(iterate(whole), matches);
}

// Where the character with a Python index starts, or nothing past either end. Counting from the
// nearer end keeps `content[:5]` and `content[-5:]` cheap on a long message.
std::optional<size_t> offset_of(std::string_view bytes, int64_t index) {
  const size_t start = index < 0 ? bytes.size() : 0;
  size_t offset = start;
  for (; index < 0 && offset > 0; ++index) offset = previous_character(bytes, offset);
  for (; index > 0 && offset < bytes.size(); --index) offset += character_at(bytes, offset).size;
  spend_steps((std::max(start, offset) - std::min(start, offset)) / 4);
  return index == 0 ? std::optional(offset) : std::nullopt;
}

Text slice_text(const Text& text, const Value& start, const Value& stop) {
  const auto bound = [&](const Value& index, size_t otherwise) {
    if (index.is<None>()) return otherwise;
    return offset_of(text.view(), index.integer()).value_or(index.integer() < 0 ? 0 : text.size());
  };
  const size_t begin = bound(start, 0);
  return text.slice(begin, std::max(begin, bound(stop, text.size())));
}

Items slice_items(const Items& items, const Value& start, const Value& stop, int64_t step) {
  const int64_t size = std::ssize(items);
  const int64_t low = step < 0 ? -1 : 0;
  const int64_t high = low + size;
  const auto bound = [&](const Value& index, int64_t otherwise) {
    if (index.is<None>()) return otherwise;
    return std::clamp(index.integer() + (index.integer() < 0 ? size : 0), low, high);
  };
  step = std::clamp(step, -size - 1, size + 1);
  const int64_t end = bound(stop, step < 0 ? low : high);
  Items part;
  for (int64_t i = bound(start, step < 0 ? high : low); step < 0 ? i > end : i < end; i += step) {
    part.push_back(items[i]);
  }
  return part;
}

Value loop_attribute(const Loop& loop, std::string_view name) {
  const Items& items = loop.sequence.get<Sequence>()->items;
  const uint64_t index = loop.index;
  const uint64_t size = items.size();
  if (name == "index0") return index;
  if (name == "index") return index + 1;
  if (name == "first") return index == 0;
  if (name == "last") return index + 1 == size;
  if (name == "length") return size;
  if (name == "revindex") return size - index;
  if (name == "revindex0") return size - index - 1;
  if (name == "depth") return int64_t{1};
  if (name == "depth0") return int64_t{0};
  if (name == "previtem" && index > 0) return items[index - 1];
  if (name == "nextitem" && index + 1 < size) return items[index + 1];
  return {};
}

// Leaves the result unnamed, since `name` may not outlive the call.
Value attribute(const Value& object, std::string_view name) {
  if (object.is<Undefined>()) fail("{} has no `{:.40}`", object.description(), name);
  if (std::optional<Value> method = find_method(object, name)) return std::move(*method);
  if (const auto* loop = object.get<Loop>()) return loop_attribute(*loop, name);
  const Value* entry = nullptr;
  if (const auto* dict = object.get<Dict>()) entry = lookup(dict->entries, name);
  if (const auto* space = object.get<Namespace>()) entry = lookup(*space->entries, name);
  return entry ? *entry : Value();
}

}  // namespace

Value operate(Operator op, const Value& left, const Value& right) {
  switch (op) {
    case Operator::equal:
      return equal(left, right);
    case Operator::not_equal:
      return !equal(left, right);
    case Operator::less:
      return less(left, right);
    case Operator::less_equal:
      return less(left, right) || equal(left, right);
    case Operator::greater:
      return less(right, left);
    case Operator::greater_equal:
      return less(right, left) || equal(left, right);
    case Operator::in:
      return contains(right, left);
    case Operator::not_in:
      return !contains(right, left);
    case Operator::concatenate:
      return to_text(left) + to_text(right);
    case Operator::add:
      return add(left, right);
    case Operator::multiply:
      if (left.is<Text>() || is_list_or_tuple(left)) return repeat(left, right.integer());
      if (right.is<Text>() || is_list_or_tuple(right)) return repeat(right, left.integer());
      return arithmetic(op, left, right);
    case Operator::modulo:
      if (!left.is<Text>()) return arithmetic(op, left, right);
      return format_percent(left.text(),
                            right.is_sequence(SequenceKind::tuple) ? iterate(right) : Items{right});
    default:
      return arithmetic(op, left, right);
  }
}

Value get_attribute(const Value& object, std::string_view name) {
  Value value = attribute(object, name);
  if (value.is<Undefined>()) value = Undefined{name};
  return value;
}

Value get_item(const Value& object, const Value& key) {
  if (object.is<Dict>()) {
    if (const Value* entry = lookup(object.entries(), key)) return *entry;
  }
  if (key.is<Text>()) return attribute(object, key.text().view());
  if (object.is<Undefined>()) object.fail_not("something to index");
  if (!key.is_integer()) return {};
  const int64_t index = key.integer();
  if (const auto* text = object.get<Text>()) {
    const size_t begin = offset_of(text->view(), index).value_or(text->size());
    if (begin < text->size())
      return text->slice(begin, begin + character_at(text->view(), begin).size);
  } else if (is_indexable(object)) {
    const Items& items = object.get<Sequence>()->items;
    const int64_t size = std::ssize(items);
    if (index >= -size && index < size) return items[index < 0 ? index + size : index];
  }
  return {};
}

Value get_slice(const Value& object, const Value& start, const Value& stop, const Value& step) {
  const int64_t stride = step.is<None>() ? 1 : step.integer();
  if (stride == 0) fail("a slice has a step of zero");
  if (const auto* text = object.get<Text>()) {
    if (stride == 1) return slice_text(*text, start, stop);
    return join(slice_items(iterate(object), start, stop, stride), {});
  }
  if (!is_indexable(object)) object.fail_not("something to slice");
  const Sequence& sequence = *object.get<Sequence>();
  return Sequence{slice_items(sequence.items, start, stop, stride), sequence.kind};
}

}  // namespace sluice::jinja
