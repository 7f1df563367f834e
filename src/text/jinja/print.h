#pragma once

#include <optional>

#include "text/jinja/value.h"

namespace sluice::jinja {

// Python's str().
Text to_text(const Value& value);

struct JsonStyle {
  bool ensure_ascii = false;
  bool sort_keys = false;
  std::optional<Text> indent;
  Text item_separator;
  Text key_separator;
};

// Python's json.dumps().
Text to_json(const Value& value, const JsonStyle& style);

// `pattern % values`, with %s, %r, %d, %f and %.2f.
Text format_percent(const Text& pattern, const Items& values);

// `pattern.format(...)`, with {}, {0} and {name}.
Text format_braces(const Text& pattern, const Arguments& arguments);

}  // namespace sluice::jinja
