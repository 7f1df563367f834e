#include "text/jinja/value.h"

#include <algorithm>

#include "base/error.h"
#include "text/jinja/limits.h"

namespace sluice::jinja {
namespace {

bool equal_entries(const Entries& left, const Entries& right) {
  return left.size() == right.size() && std::ranges::all_of(left, [&](const auto& entry) {
           const Value* other = lookup(right, entry.first);
           return other && equal(entry.second, *other);
         });
}

}  // namespace

Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value::Value(uint64_t integer) : held_(integer) {
  if (std::in_range<int64_t>(integer)) held_ = static_cast<int64_t>(integer);
}

Value::Value(Sequence sequence) {
  spend_bytes(sizeof sequence + sequence.items.size() * sizeof(Value));
  for (const Value& item : sequence.items) contain(item);
  held_ = std::make_shared<const Sequence>(std::move(sequence));
}

Value::Value(Dict dict) {
  spend_bytes(sizeof dict + dict.entries.size() * 2 * sizeof(Value));
  for (const auto& [key, value] : dict.entries) {
    contain(key);
    contain(value);
  }
  held_ = std::make_shared<const Dict>(std::move(dict));
}

Value::Value(Function function) {
  contain(function.self);
  held_ = std::make_shared<const Function>(std::move(function));
}

Value::Value(Loop loop) {
  contain(loop.sequence);
  held_ = std::make_shared<const Loop>(std::move(loop));
}

void Value::contain(const Value& inner) {
  depth_ = std::max(depth_, inner.depth_ + 1);
  check_depth(depth_, max_value_depth);
}

bool Value::is_sequence(SequenceKind kind) const {
  return is<Sequence>() && get<Sequence>()->kind == kind;
}

bool Value::truthy() const {
  if (is_number()) return number() != 0;
  if (const auto* string = get<Text>()) return string->size() > 0;
  if (const auto* dict = get<Dict>()) return !dict->entries.empty();
  if (const auto* sequence = get<Sequence>()) {
    return sequence->kind == SequenceKind::generator || !sequence->items.empty();
  }
  return !is<Undefined>() && !is<None>();
}

int64_t Value::integer() const {
  if (const auto* boolean = get<bool>()) return *boolean;
  if (const auto* whole = get<int64_t>()) return *whole;
  fail_not("an integer");
}

double Value::number() const {
  if (const auto* real = get<double>()) return *real;
  if (const auto* huge = get<uint64_t>()) return static_cast<double>(*huge);
  if (!is_integer()) fail_not("a number");
  return static_cast<double>(integer());
}

const Text& Value::text() const {
  if (const auto* string = get<Text>()) return *string;
  fail_not("a string");
}

const Entries& Value::entries() const {
  if (const auto* dict = get<Dict>()) return dict->entries;
  fail_not("a dict");
}

std::string Value::description() const {
  if (const auto* undefined = get<Undefined>(); undefined && !undefined->name.empty()) {
    return fmt::format("the undefined `{}`", undefined->name);
  }
  if (const auto* sequence = get<Sequence>()) {
    constexpr const char* kinds[] = {"a list", "a tuple", "a range", "a dict view", "a generator"};
    return kinds[static_cast<size_t>(sequence->kind)];
  }
  constexpr const char* types[] = {"an undefined value", "none",    "a boolean",  "an integer",
                                   "a huge integer",     "a float", "a string",   "a namespace",
                                   "a sequence",         "a dict",  "a function", "a loop"};
  static_assert(std::size(types) == std::variant_size_v<decltype(held_)>);
  return types[held_.index()];
}

void Value::fail_not(std::string_view expected) const {
  fail("expected {}, but found {}", expected, description());
}

std::vector<std::optional<Value>> Arguments::bind(
    std::initializer_list<std::string_view> parameters, size_t required) const {
  if (positional.size() > parameters.size()) {
    fail("expected at most {} arguments, but found {}", parameters.size(), positional.size());
  }
  std::vector<std::optional<Value>> bound(positional.begin(), positional.end());
  bound.resize(parameters.size());
  for (const auto& [name, value] : named) {
    const size_t index = std::ranges::find(parameters, name) - parameters.begin();
    if (index == bound.size() || bound[index]) fail("the argument `{}` is not expected", name);
    bound[index] = value;
  }
  for (size_t i = 0; i < required; ++i) {
    if (!bound[i]) fail("the argument `{}` is missing", parameters.begin()[i]);
  }
  return bound;
}

const Value* lookup(const Entries& entries, const Value& key) {
  for (const auto& [candidate, value] : entries) {
    if (equal(candidate, key)) return &value;
  }
  return nullptr;
}

const Value* lookup(const Entries& entries, std::string_view key) {
  spend_scan(entries.size() * (1 + key.size() / 8));
  for (const auto& [candidate, value] : entries) {
    if (const auto* text = candidate.get<Text>(); text && text->view() == key) return &value;
  }
  return nullptr;
}

void store(Entries& entries, const Value& key, Value value) {
  if (key.is<Dict>() || key.is_sequence(SequenceKind::list)) key.fail_not("a key");
  for (auto& entry : entries) {
    if (equal(entry.first, key)) {
      entry.second = std::move(value);
      return;
    }
  }
  spend_bytes(2 * sizeof(Value));
  entries.emplace_back(key, std::move(value));
}

Items iterate(const Value& value) {
  Items items;
  if (const auto* sequence = value.get<Sequence>()) {
    if (sequence->is_lent) fail("a generator that feeds another cannot be used again");
    items.assign(sequence->items.begin() + sequence->taken, sequence->items.end());
    if (sequence->kind == SequenceKind::generator) sequence->taken = sequence->items.size();
  } else if (const auto* dict = value.get<Dict>()) {
    for (const auto& entry : dict->entries) items.push_back(entry.first);
  } else if (const auto* text = value.get<Text>()) {
    spend_bytes(count_characters(text->view()) * sizeof(Value));
    for (size_t begin = 0, end = 0; begin < text->size(); begin = end) {
      end += character_at(text->view(), begin).size;
      items.emplace_back(text->slice(begin, end));
    }
  } else if (!value.is<Undefined>()) {
    value.fail_not("something to loop over");
  }
  spend_steps(items.size());
  return items;
}

Items pairs(const Entries& entries) {
  Items items;
  for (const auto& [key, value] : entries) {
    items.emplace_back(Sequence{{key, value}, SequenceKind::tuple});
  }
  return items;
}

size_t length(const Value& value) {
  if (const auto* text = value.get<Text>()) return count_characters(text->view());
  if (const auto* dict = value.get<Dict>()) return dict->entries.size();
  if (value.is<Undefined>()) return 0;
  const auto* sequence = value.get<Sequence>();
  if (!sequence || sequence->kind == SequenceKind::generator)
    value.fail_not("a value with a length");
  return sequence->items.size();
}

bool equal(const Value& left, const Value& right) {
  spend_steps(1);
  if (left.is<Text>() && right.is<Text>()) {
    if (left.text().size() != right.text().size()) return false;
    spend_steps(left.text().size() / 64);
    return left.text().view() == right.text().view();
  }
  if (left.is_integer() && right.is_integer()) return left.integer() == right.integer();
  if (left.is_number() && right.is_number()) return left.number() == right.number();
  if (left.is<Dict>() && right.is<Dict>()) return equal_entries(left.entries(), right.entries());
  if (const auto *a = left.get<Sequence>(), *b = right.get<Sequence>(); a && b) {
    return a == b || (a->kind == b->kind && a->kind != SequenceKind::generator &&
                      std::ranges::equal(a->items, b->items, equal));
  }
  if (const auto *a = left.get<Namespace>(), *b = right.get<Namespace>(); a && b) {
    return a->entries == b->entries;
  }
  if (left.is<Function>()) return left.get<Function>() == right.get<Function>();
  if (left.is<Loop>()) return left.get<Loop>() == right.get<Loop>();
  return (left.is<None>() && right.is<None>()) || (left.is<Undefined>() && right.is<Undefined>());
}

bool less(const Value& left, const Value& right) {
  spend_steps(1);
  if (left.is_integer() && right.is_integer()) return left.integer() < right.integer();
  if (left.is_number() && right.is_number()) return left.number() < right.number();
  if (left.is<Text>() && right.is<Text>()) {
    spend_scan(std::min(left.text().size(), right.text().size()));
    return left.text().view() < right.text().view();
  }
  for (const SequenceKind kind : {SequenceKind::list, SequenceKind::tuple}) {
    if (!left.is_sequence(kind) || !right.is_sequence(kind)) continue;
    const Items& a = left.get<Sequence>()->items;
    const Items& b = right.get<Sequence>()->items;
    const auto [in_a, in_b] = std::ranges::mismatch(a, b, equal);
    return in_b != b.end() && (in_a == a.end() || less(*in_a, *in_b));
  }
  fail("{} and {} cannot be ordered", left.description(), right.description());
}

}  // namespace sluice::jinja
