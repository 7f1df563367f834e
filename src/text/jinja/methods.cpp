#include <algorithm>
#include <span>

#include "base/error.h"
#include "text/jinja/builtins.h"
#include "text/jinja/limits.h"
#include "text/jinja/print.h"

namespace sluice::jinja {
namespace {

constexpr size_t npos = std::string_view::npos;

void add_piece(Items& pieces, const Text& text, size_t begin, size_t end) {
  spend_bytes(sizeof(Value));
  pieces.emplace_back(text.slice(begin, end));
}

// In these, a negative limit is none.
Items split_at_spaces(const Text& text, int64_t limit) {
  Items pieces;
  spend_steps(text.size() / 2);
  for (Text rest = strip(text, Side::left); rest.size() > 0;) {
    size_t end = std::ssize(pieces) == limit ? rest.size() : 0;
    while (end < rest.size()) {
      const Character next = character_at(rest.view(), end);
      if (is_space(next.code)) break;
      end += next.size;
    }
    add_piece(pieces, rest, 0, end);
    rest = strip(rest.slice(end, rest.size()), Side::left);
  }
  return pieces;
}

Items split_at(const Text& text, std::string_view separator, int64_t limit) {
  if (separator.empty()) fail("a separator is empty");
  Items pieces;
  size_t from = 0;
  while (std::ssize(pieces) != limit) {
    const size_t at = find(text.view(), separator, from);
    if (at == npos) break;
    add_piece(pieces, text, from, at);
    from = at + separator.size();
  }
  add_piece(pieces, text, from, text.size());
  return pieces;
}

// Searching the reversed bytes keeps a search from the right linear.
Text mirrored(const Text& text) {
  spend_scan(text.size());
  return Text::literal(std::string(text.view().rbegin(), text.view().rend()));
}

Value split(const Value& self, const Arguments& arguments) {
  const auto bound = arguments.bind({"sep", "maxsplit"});
  const int64_t limit = bound[1] ? bound[1]->integer() : -1;
  return Sequence{given(bound[0]) ? split_at(self.text(), bound[0]->text().view(), limit)
                                  : split_at_spaces(self.text(), limit)};
}

Value rsplit(const Value& self, const Arguments& arguments) {
  const auto bound = arguments.bind({"sep", "maxsplit"}, 1);
  const Text separator = mirrored(bound[0]->text());
  Items pieces =
      split_at(mirrored(self.text()), separator.view(), bound[1] ? bound[1]->integer() : -1);
  std::ranges::reverse(pieces);
  size_t begin = 0;
  for (Value& piece : pieces) {
    const size_t end = begin + piece.text().size();
    piece = self.text().slice(begin, end);
    begin = end + separator.size();
  }
  return Sequence{std::move(pieces)};
}

Value only_argument(const Arguments& arguments) { return *arguments.bind({"value"}, 1)[0]; }

template <Side side>
Value stripped(const Value& self, const Arguments& arguments) {
  const auto bound = arguments.bind({"chars"});
  return given(bound[0]) ? strip(self.text(), side, bound[0]->text()) : strip(self.text(), side);
}

template <Case wanted>
Value in_case(const Value& self, const Arguments& arguments) {
  arguments.bind({});
  return change_case(self.text(), wanted);
}

bool has_at(Side side, const Text& text, const Text& affix) {
  spend_scan(affix.size());
  return side == Side::left ? text.view().starts_with(affix.view())
                            : text.view().ends_with(affix.view());
}

template <Side side>
Value has_affix(const Value& self, const Arguments& arguments) {
  const Value affix = only_argument(arguments);
  return std::ranges::any_of(
      affix.is_sequence(SequenceKind::tuple) ? iterate(affix) : Items{affix},
      [&](const Value& one) { return has_at(side, self.text(), one.text()); });
}

template <Side side>
Value without_affix(const Value& self, const Arguments& arguments) {
  const Text affix = only_argument(arguments).text();
  const Text& text = self.text();
  if (!has_at(side, text, affix)) return self;
  return side == Side::left ? text.slice(affix.size(), text.size())
                            : text.slice(0, text.size() - affix.size());
}

template <Side side>
Value position(const Value& self, const Arguments& arguments) {
  const Text needle = only_argument(arguments).text();
  const Text& text = self.text();
  const size_t at = side == Side::left ? find(text.view(), needle.view())
                                       : find(mirrored(text).view(), mirrored(needle).view());
  if (at == npos) return int64_t{-1};
  const size_t before = side == Side::left ? at : text.size() - at - needle.size();
  return uint64_t{count_characters(text.view().substr(0, before))};
}

struct Method {
  std::string_view name;
  Value (*call)(const Value& self, const Arguments&);
};

constexpr Method string_methods[] = {
    {"split", split},
    {"rsplit", rsplit},
    {"replace", replace},
    {"strip", stripped<Side::both>},
    {"lstrip", stripped<Side::left>},
    {"rstrip", stripped<Side::right>},
    {"startswith", has_affix<Side::left>},
    {"endswith", has_affix<Side::right>},
    {"removeprefix", without_affix<Side::left>},
    {"removesuffix", without_affix<Side::right>},
    {"find", position<Side::left>},
    {"rfind", position<Side::right>},
    {"lower", in_case<Case::lower>},
    {"upper", in_case<Case::upper>},
    {"title", in_case<Case::python_title>},
    {"capitalize", in_case<Case::capitalized>},
    {"format",
     [](const Value& self, const Arguments& arguments) -> Value {
       return format_braces(self.text(), arguments);
     }},
    {"splitlines",
     [](const Value& self, const Arguments& arguments) -> Value {
       return Sequence{split_lines(self.text(), enabled(arguments.bind({"keepends"})[0]))};
     }},
    {"count",
     [](const Value& self, const Arguments& arguments) -> Value {
       return std::ssize(split_at(self.text(), only_argument(arguments).text().view(), -1)) -
              int64_t{1};
     }},
    {"join",
     [](const Value& self, const Arguments& arguments) -> Value {
       return join(iterate(only_argument(arguments)), self.text());
     }},
};

constexpr Method dict_methods[] = {
    {"get",
     [](const Value& self, const Arguments& arguments) -> Value {
       const auto bound = arguments.bind({"key", "default"}, 1);
       const Value* entry = lookup(self.entries(), *bound[0]);
       return entry ? *entry : bound[1].value_or(None{});
     }},
    {"items",
     [](const Value& self, const Arguments&) -> Value {
       return Sequence{pairs(self.entries()), SequenceKind::view};
     }},
    {"keys",
     [](const Value& self, const Arguments&) -> Value {
       return Sequence{iterate(self), SequenceKind::view};
     }},
    {"values",
     [](const Value& self, const Arguments&) -> Value {
       Sequence values{.kind = SequenceKind::view};
       for (const auto& entry : self.entries()) values.items.push_back(entry.second);
       return values;
     }},
    {"copy", [](const Value& self, const Arguments&) { return self; }},
};

constexpr Method list_methods[] = {
    {"index",
     [](const Value& self, const Arguments& arguments) -> Value {
       const Value wanted = only_argument(arguments);
       const Items& items = self.get<Sequence>()->items;
       for (uint64_t i = 0; i < items.size(); ++i) {
         if (equal(items[i], wanted)) return i;
       }
       fail("index() does not find its value");
     }},
    {"count",
     [](const Value& self, const Arguments& arguments) -> Value {
       const Value wanted = only_argument(arguments);
       return int64_t{std::ranges::count_if(
           iterate(self), [&](const Value& item) { return equal(item, wanted); })};
     }},
    {"copy", [](const Value& self, const Arguments&) { return self; }},
};

constexpr Method loop_methods[] = {
    {"cycle",
     [](const Value& self, const Arguments& arguments) {
       const Items& choices = arguments.positional;
       if (choices.empty()) fail("cycle() has nothing to choose from");
       return choices[self.get<Loop>()->index % choices.size()];
     }},
};

// The sandbox hides the methods that change a dict, and with them entries of the same names.
constexpr std::string_view hidden_methods[] = {"clear", "pop", "popitem", "setdefault", "update"};

}  // namespace

std::optional<Value> find_method(const Value& object, std::string_view name) {
  std::span<const Method> methods;
  if (object.is<Text>()) {
    if (object.text().is_markup() && (name == "replace" || name == "join"))
      fail("`{}` of a `safe` string is not supported", name);
    methods = string_methods;
  } else if (object.is<Dict>()) {
    if (std::ranges::count(hidden_methods, name) > 0) return Value();
    methods = dict_methods;
  } else if (object.is_sequence(SequenceKind::list) || object.is_sequence(SequenceKind::tuple)) {
    methods = list_methods;
  } else if (object.is<Loop>()) {
    methods = loop_methods;
  }
  const auto method = std::ranges::find(methods, name, &Method::name);
  if (method == methods.end()) return std::nullopt;
  return Function{method->call, object};
}

Text join(const Items& items, const Text& separator) {
  MarkedText out;
  for (const Value& item : items) {
    if (&item != items.data()) append(out, separator);
    append(out, item.text());
  }
  return Text(std::move(out));
}

Items split_lines(const Text& text, bool keep_ends) {
  constexpr std::u32string_view line_ends = U"\n\r\v\f\x1C\x1D\x1E\x85\u2028\u2029";
  const std::string_view bytes = text.view();
  spend_steps(bytes.size() / 2);
  Items lines;
  size_t begin = 0;
  for (size_t at = 0, next = 0; at < bytes.size(); at = next) {
    const auto [code, size] = character_at(bytes, at);
    next = at + (bytes.substr(at, 2) == "\r\n" ? 2 : size);
    if (line_ends.find(code) == npos) continue;
    add_piece(lines, text, begin, keep_ends ? next : at);
    begin = next;
  }
  if (begin < bytes.size()) add_piece(lines, text, begin, bytes.size());
  return lines;
}

Value replace(const Value& self, const Arguments& arguments) {
  const auto bound = arguments.bind({"old", "new", "count"}, 2);
  const Text& text = self.text();
  const Text& old = bound[0]->text();
  const int64_t limit = given(bound[2]) ? bound[2]->integer() : -1;
  MarkedText out;
  size_t written = 0;
  size_t from = 0;
  for (int64_t count = 0; count != limit && from <= text.size(); ++count) {
    const size_t at = find(text.view(), old.view(), from);
    if (at == npos) break;
    append(out, text.slice(written, at));
    append(out, bound[1]->text());
    from = written = at + old.size();
    // An empty string is found before every character, and at the end.
    if (old.size() == 0) from += at < text.size() ? character_at(text.view(), at).size : 1;
  }
  append(out, text.slice(written, text.size()));
  return Text(std::move(out));
}

}  // namespace sluice::jinja
