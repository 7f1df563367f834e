#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "text/jinja/text.h"

namespace sluice::jinja {

class Value;
struct Arguments;
struct Sequence;
struct Dict;
struct Function;
struct Loop;

using Items = std::vector<Value>;
using Entries = std::vector<std::pair<Value, Value>>;

struct Undefined {
  std::string_view name;  // for errors; it points into the template
};
struct None {};

// The only value that can change, and so the only way to a cycle. The rendering owns the entries.
struct Namespace {
  Entries* entries;
};

// Python's types that hold a row of values. They print, compare and test differently.
enum class SequenceKind { list, tuple, range, view, generator };

// A Python value. Copies are cheap, and share what they hold.
class Value {
 public:
  Value() = default;
  Value(Undefined undefined) : held_(undefined) {}
  Value(None none) : held_(none) {}
  Value(bool boolean) : held_(boolean) {}
  Value(int64_t integer) : held_(integer) {}
  Value(uint64_t integer);  // beyond int64_t it prints and compares, as a schema's bound must
  Value(double number) : held_(number) {}
  Value(Text text) : held_(std::move(text)) {}
  Value(Namespace space) : held_(space) {}
  Value(Sequence sequence);
  Value(Dict dict);
  Value(Function function);
  Value(Loop loop);
  Value(const char*) = delete;

  // Out of line: the variant's own are large, and would be repeated in every expression.
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  template <class T>
  const T* get() const {
    if constexpr (std::is_same_v<T, Sequence> || std::is_same_v<T, Dict> ||
                  std::is_same_v<T, Function> || std::is_same_v<T, Loop>) {
      const auto* shared = std::get_if<std::shared_ptr<const T>>(&held_);
      return shared ? shared->get() : nullptr;
    } else {
      return std::get_if<T>(&held_);
    }
  }
  template <class T>
  bool is() const {
    return get<T>() != nullptr;
  }
  bool is_integer() const { return is<int64_t>() || is<bool>(); }
  bool is_number() const { return is_integer() || is<uint64_t>() || is<double>(); }
  bool is_sequence(SequenceKind kind) const;
  bool truthy() const;

  // Each fails for a value of another type.
  int64_t integer() const;
  double number() const;
  const Text& text() const;
  const Entries& entries() const;

  std::string description() const;  // such as "a list"
  [[noreturn]] void fail_not(std::string_view expected) const;

 private:
  void contain(const Value& inner);

  std::variant<Undefined, None, bool, int64_t, uint64_t, double, Text, Namespace,
               std::shared_ptr<const Sequence>, std::shared_ptr<const Dict>,
               std::shared_ptr<const Function>, std::shared_ptr<const Loop>>
      held_;
  size_t depth_ = 0;
};

struct Sequence {
  Items items;
  SequenceKind kind = SequenceKind::list;
  mutable size_t taken = 0;  // a generator gives each item once
  mutable bool is_lent =
      false;  // to another generator, which took its items sooner than Jinja would
};

struct Dict {
  Entries entries;
};

struct Function {
  std::function<Value(const Value& self, const Arguments&)> call;
  Value self;
};

// The variable `loop`.
struct Loop {
  Value sequence;
  size_t index;
};

struct Arguments {
  Items positional;
  std::vector<std::pair<std::string_view, Value>> named;

  // One value for each parameter, the first `required` of which must be given.
  std::vector<std::optional<Value>> bind(std::initializer_list<std::string_view> parameters,
                                         size_t required = 0) const;
};

inline bool given(const std::optional<Value>& argument) {
  return argument && !argument->is<None>();
}
inline bool enabled(const std::optional<Value>& argument) { return argument && argument->truthy(); }

const Value* lookup(const Entries& entries, const Value& key);
const Value* lookup(const Entries& entries, std::string_view key);
void store(Entries& entries, const Value& key, Value value);

// What a `for` visits: a dict's keys, a string's characters, nothing for an undefined value.
Items iterate(const Value& value);
Items pairs(const Entries& entries);
size_t length(const Value& value);

bool equal(const Value& left, const Value& right);
bool less(const Value& left, const Value& right);

}  // namespace sluice::jinja
