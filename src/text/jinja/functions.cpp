#include <ctime>

#include "base/error.h"
#include "text/jinja/builtins.h"
#include "text/jinja/limits.h"
#include "text/jinja/print.h"

namespace sluice::jinja {
namespace {

constexpr size_t max_date_bytes = 1024;

Value range(const Value&, const Arguments& arguments) {
  const auto bound = arguments.bind({"start", "stop", "step"}, 1);
  const int64_t stop = bound[bound[1] ? 1 : 0]->integer();
  const int64_t step = bound[2] ? bound[2]->integer() : 1;
  if (step == 0) fail("a range has a step of zero");
  Sequence numbers{.kind = SequenceKind::range};
  for (int64_t i = bound[1] ? bound[0]->integer() : 0; step > 0 ? i < stop : i > stop;) {
    if (numbers.items.size() == max_range_items) {
      fail("a range is longer than the limit of {} items", with_commas(max_range_items));
    }
    numbers.items.emplace_back(i);
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return numbers;
}

Entries entries_from(const Arguments& arguments) {
  if (arguments.positional.size() > 1) fail("a dict is made from at most one other value");
  Entries entries;
  for (const Value& source : arguments.positional) {
    for (const Value& pair : source.is<Dict>() ? pairs(source.entries()) : iterate(source)) {
      const Items both = iterate(pair);
      if (both.size() != 2) pair.fail_not("a key with its value");
      store(entries, both[0], both[1]);
    }
  }
  for (const auto& [name, value] : arguments.named) store(entries, Text::literal(name), value);
  return entries;
}

Value dict(const Value&, const Arguments& arguments) { return Dict{entries_from(arguments)}; }

Value raise_exception(const Value&, const Arguments& arguments) {
  throw Refusal(std::string(to_text(*arguments.bind({"message"}, 1)[0]).view()));
}

Value strftime_now(const Value&, const Arguments& arguments) {
  const Text format = arguments.bind({"format"}, 1)[0]->text();
  spend_steps(max_date_bytes + format.size());
  // Python gives these its own meaning.
  for (const char* code : {"%f", "%z", "%Z"}) {
    if (format.view().find(code) != std::string::npos)
      fail("`{}` in a date is not supported", code);
  }
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  char buffer[max_date_bytes];
  const size_t size =
      std::strftime(buffer, sizeof buffer, std::string(format.view()).c_str(), &local);
  if (size == 0 && format.size() > 0) fail("a date is longer than {} bytes", max_date_bytes);
  return format.has_data() ? Text::data({buffer, size}) : Text::literal({buffer, size});
}

}  // namespace

std::optional<Value> find_function(std::string_view name, std::deque<Entries>& namespaces) {
  if (name == "range") return Function{range};
  if (name == "dict") return Function{dict};
  if (name == "raise_exception") return Function{raise_exception};
  if (name == "strftime_now") return Function{strftime_now};
  if (name != "namespace") return std::nullopt;
  return Function{[&namespaces](const Value&, const Arguments& arguments) -> Value {
    spend_bytes(sizeof(Entries));
    return Namespace{&namespaces.emplace_back(entries_from(arguments))};
  }};
}

}  // namespace sluice::jinja
