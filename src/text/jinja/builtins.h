#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "sluice/error.h"
#include "text/jinja/value.h"

namespace sluice::jinja {

// From raise_exception(): the template refuses the conversation, in its own words.
class Refusal : public Error {
 public:
  using Error::Error;
};

// `value | name(arguments)`
Value apply_filter(std::string_view name, const Value& value, const Arguments& arguments);

// `value is name(arguments)`
bool apply_test(std::string_view name, const Value& value, const Arguments& arguments);

// `object.name`, bound to the object.
std::optional<Value> find_method(const Value& object, std::string_view name);

// A global such as `range`. The namespaces that a template makes are kept in `namespaces`.
std::optional<Value> find_function(std::string_view name, std::deque<Entries>& namespaces);

// String methods that filters share.
Text join(const Items& items, const Text& separator);
Items split_lines(const Text& text, bool keep_ends);
Value replace(const Value& self, const Arguments& arguments);

}  // namespace sluice::jinja
