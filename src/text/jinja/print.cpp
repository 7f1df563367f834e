#include "text/jinja/print.h"

#include <charconv>
#include <cmath>
#include <list>

#include "base/error.h"
#include "text/jinja/limits.h"

namespace sluice::jinja {
namespace {

// fmt and Python agree on the shortest digits and on where the exponent form starts.
std::string number_text(const Value& value) {
  if (const auto* huge = value.get<uint64_t>()) return std::to_string(*huge);
  if (value.is_integer()) return std::to_string(value.integer());
  if (std::isnan(value.number())) return "nan";
  const std::string digits = fmt::format("{}", value.number());
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

void append_string_repr(MarkedText& out, const Text& text) {
  const auto has = [&](char byte) { return text.view().find(byte) != std::string_view::npos; };
  const std::string quote = has('\'') && !has('"') ? "\"" : "'";
  append(out, quote);
  append_rewritten(out, text, [&](uint32_t code, size_t) -> std::optional<std::string> {
    if (code == '\\' || code == static_cast<uint8_t>(quote[0])) return "\\" + encode(code);
    if (code == '\n') return "\\n";
    if (code == '\r') return "\\r";
    if (code == '\t') return "\\t";
    if (is_printable(code)) return std::nullopt;
    if (code < 0x100) return fmt::format("\\x{:02x}", code);
    return code < 0x10000 ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
  });
  append(out, quote);
}

void append_repr(MarkedText& out, const Value& value) {
  spend_steps(1);
  if (const auto* text = value.get<Text>()) {
    append(out, text->is_markup() ? "Markup(" : "");
    append_string_repr(out, *text);
    append(out, text->is_markup() ? ")" : "");
  } else if (value.is<Undefined>() || value.is<None>()) {
    append(out, value.is<None>() ? "None" : "Undefined");
  } else if (value.is<bool>()) {
    append(out, value.truthy() ? "True" : "False");
  } else if (value.is_number()) {
    append(out, number_text(value));
  } else if (value.is<Dict>()) {
    append(out, "{");
    for (const auto& entry : value.entries()) {
      if (&entry != value.entries().data()) append(out, ", ");
      append_repr(out, entry.first);
      append(out, ": ");
      append_repr(out, entry.second);
    }
    append(out, "}");
  } else {
    const bool list = value.is_sequence(SequenceKind::list);
    if (!list && !value.is_sequence(SequenceKind::tuple)) value.fail_not("something to print");
    const Items& items = value.get<Sequence>()->items;
    append(out, list ? "[" : "(");
    for (const Value& item : items) {
      if (&item != items.data()) append(out, ", ");
      append_repr(out, item);
    }
    append(out, list ? "]" : items.size() == 1 ? ",)" : ")");
  }
}

class JsonWriter {
 public:
  JsonWriter(MarkedText& out, const JsonStyle& style) : out_(out), style_(style) {}

  void write(const Value& value, size_t level) {
    spend_steps(1);
    if (const auto* text = value.get<Text>()) {
      write_string(*text);
    } else if (value.is<Dict>()) {
      write_object(value.entries(), level);
    } else if (value.is_sequence(SequenceKind::list) || value.is_sequence(SequenceKind::tuple)) {
      const Items& items = value.get<Sequence>()->items;
      write_members("[", "]", items.size(), level, [&](size_t i) { write(items[i], level + 1); });
    } else {
      append(out_, scalar(value));
    }
  }

 private:
  static std::string scalar(const Value& value) {
    if (value.is<None>()) return "null";
    if (value.is<bool>()) return value.truthy() ? "true" : "false";
    if (!value.is_number()) value.fail_not("a value that JSON can hold");
    if (std::isnan(value.number())) return "NaN";
    if (std::isinf(value.number())) return value.number() < 0 ? "-Infinity" : "Infinity";
    return number_text(value);
  }

  void write_string(const Text& text) {
    append(out_, "\"");
    append_rewritten(out_, text, [&](uint32_t code, size_t) -> std::optional<std::string> {
      const bool plain = code >= ' ' && (code < 0x7F || !style_.ensure_ascii);
      if (plain && code != '"' && code != '\\') return std::nullopt;
      const size_t known = std::u32string_view(U"\"\\\b\f\n\r\t").find(code);
      if (known != std::string::npos) return std::string{'\\', "\"\\bfnrt"[known]};
      if (code < 0x10000) return fmt::format("\\u{:04x}", code);
      return fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    });
    append(out_, "\"");
  }

  void write_object(const Entries& entries, size_t level) {
    std::list<const Entries::value_type*> order;
    for (const auto& entry : entries) order.push_back(&entry);
    if (style_.sort_keys) {
      order.sort([](auto* a, auto* b) { return less(a->first, b->first); });
    }
    write_members("{", "}", order.size(), level, [&](size_t) {
      const auto& [key, value] = *order.front();
      order.pop_front();
      write_string(key.is<Text>() ? key.text() : Text::literal(scalar(key)));
      append(out_, style_.key_separator);
      write(value, level + 1);
    });
  }

  template <class WriteMember>
  void write_members(const char* open, const char* close, size_t count, size_t level,
                     WriteMember write_member) {
    append(out_, open);
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) append(out_, style_.item_separator);
      start_line(level + 1);
      write_member(i);
    }
    if (count > 0) start_line(level);
    append(out_, close);
  }

  void start_line(size_t level) {
    if (!style_.indent) return;
    append(out_, "\n");
    for (size_t i = 0; i < level; ++i) append(out_, *style_.indent);
  }

  MarkedText& out_;
  const JsonStyle& style_;
};

std::optional<size_t> parse_index(std::string_view digits) {
  size_t index = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return index;
}

void append_conversion(MarkedText& out, std::string_view conversion, const Value& value) {
  if (conversion == "s") return append(out, to_text(value));
  if (conversion == "r") return append_repr(out, value);
  if (conversion == "d" || conversion == "i") {
    return append(out, value.is<double>() ? fmt::format("{:.0f}", std::trunc(value.number()) + 0.0)
                                          : number_text(value));
  }
  if (conversion == "f") conversion = ".6f";
  if (conversion.size() <= 4 && conversion.starts_with('.') && conversion.ends_with('f')) {
    if (const auto digits = parse_index(conversion.substr(1, conversion.size() - 2))) {
      return append(out, fmt::format("{:.{}f}", value.number(), *digits));
    }
  }
  fail("the format `%{:.20}` is not supported", conversion);
}

const Value& field(std::string_view name, size_t& next_position, const Arguments& arguments) {
  const std::optional<size_t> position = name.empty() ? next_position++ : parse_index(name);
  if (position && *position < arguments.positional.size()) return arguments.positional[*position];
  spend_steps(arguments.named.size());
  for (const auto& [key, value] : arguments.named) {
    if (key == name) return value;
  }
  fail("the field `{{{:.20}}}` has no value or is not supported", name);
}

void check_pattern(const Text& pattern) {
  if (pattern.is_markup()) fail("formatting with a `safe` pattern is not supported");
  spend_steps(pattern.size());
}

}  // namespace

Text to_text(const Value& value) {
  if (const auto* text = value.get<Text>()) return *text;
  if (value.is<Undefined>()) return {};
  MarkedText out;
  append_repr(out, value);
  return Text(std::move(out));
}

Text to_json(const Value& value, const JsonStyle& style) {
  MarkedText out;
  JsonWriter(out, style).write(value, 0);
  return Text(std::move(out));
}

Text format_percent(const Text& pattern, const Items& values) {
  check_pattern(pattern);
  const std::string_view bytes = pattern.view();
  MarkedText out;
  size_t used = 0;
  size_t from = 0;
  for (size_t at = 0; (at = bytes.find('%', from)) != std::string_view::npos;) {
    append(out, pattern.slice(from, at));
    const size_t last = bytes.find_first_not_of(".0123456789", at + 1);
    if (last == std::string_view::npos) fail("a format ends after `%`");
    const std::string_view conversion = bytes.substr(at + 1, last - at);
    if (conversion == "%") {
      append(out, pattern.slice(at, at + 1));
    } else {
      if (used == values.size()) fail("a format has too few values");
      append_conversion(out, conversion, values[used++]);
    }
    from = last + 1;
  }
  if (used < values.size()) fail("a format has too many values");
  append(out, pattern.slice(from, bytes.size()));
  return Text(std::move(out));
}

Text format_braces(const Text& pattern, const Arguments& arguments) {
  check_pattern(pattern);
  const std::string_view bytes = pattern.view();
  MarkedText out;
  size_t next_position = 0;
  size_t from = 0;
  for (size_t at = 0; (at = bytes.find_first_of("{}", from)) != std::string_view::npos;) {
    append(out, pattern.slice(from, at));
    if (at + 1 < bytes.size() && bytes[at + 1] == bytes[at]) {
      append(out, pattern.slice(at, at + 1));
      from = at + 2;
      continue;
    }
    const size_t close = bytes.find('}', at);
    if (close == at || close == std::string_view::npos) fail("a format has a lone brace");
    append(out, to_text(field(bytes.substr(at + 1, close - at - 1), next_position, arguments)));
    from = close + 1;
  }
  append(out, pattern.slice(from, bytes.size()));
  return Text(std::move(out));
}

}  // namespace sluice::jinja
