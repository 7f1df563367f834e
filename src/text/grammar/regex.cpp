#include "text/grammar/regex.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <cctype>
#include <charconv>
#include <utility>

#include "base/strings.h"

namespace sluice {
namespace {

constexpr int max_depth = 64;

// Engines differ on what \d, \w and \s match beyond ASCII. `sure` is what all of them match, and
// `maybe` what any does, so that an answer passes whichever validates it.
struct Class {
  Characters sure;
  Characters maybe;

  Class negated() const { return {complement(maybe), complement(sure)}; }
  void add(const Class& other) {
    sure.insert(sure.end(), other.sure.begin(), other.sure.end());
    maybe.insert(maybe.end(), other.maybe.begin(), other.maybe.end());
  }
};

Class exactly(char32_t first, char32_t last) { return {{{first, last}}, {{first, last}}}; }

Class with_doubt(const Characters& sure, const Characters& doubtful) {
  Class result{sure, sure};
  result.add({{}, doubtful});
  return result;
}

std::optional<Class> named_class(char name) {
  const Characters beyond_ascii = {{0x80, last_character}};
  switch (name) {
    case 'd':
      return with_doubt({{'0', '9'}}, beyond_ascii);
    case 'w':
      return with_doubt({{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}, beyond_ascii);
    case 's':
      return with_doubt({{'\t', '\r'}, {' ', ' '}}, {{0x1C, 0x1F},
                                                     {0x85, 0x85},
                                                     {0xA0, 0xA0},
                                                     {0x1680, 0x1680},
                                                     {0x2000, 0x200A},
                                                     {0x2028, 0x202F},
                                                     {0x205F, 0x205F},
                                                     {0x3000, 0x3000},
                                                     {0xFEFF, 0xFEFF}});
    case 'D':
    case 'W':
    case 'S':
      return named_class(static_cast<char>(name - 'A' + 'a'))->negated();
    default:
      return std::nullopt;
  }
}

class Parser {
 public:
  Parser(Grammar& grammar, std::string_view pattern,
         const std::function<Rule(const Characters&)>& one_of)
      : grammar_(grammar),
        one_of_(one_of),
        rest_(pattern),
        anything_(grammar.repeat(one_of({{0, last_character}}), 0, std::nullopt)) {}

  std::vector<Condition> whole() {
    std::vector<Condition> conditions;
    if (rest_.starts_with("^(?=") || rest_.starts_with("^(?!")) starts_anchored_ = eat("^");
    while (starts_anchored_ && (rest_.starts_with("(?=") || rest_.starts_with("(?!")))
      conditions.push_back(look_ahead());
    conditions.push_back({alternatives(0, true), false});
    if (!rest_.empty()) refuse("an unmatched )");
    return conditions;
  }

 private:
  [[noreturn]] static void refuse(std::string_view what) {
    throw Unenforceable(fmt::format("a pattern has {}", what));
  }

  bool eat(std::string_view text) { return sluice::eat(rest_, text); }

  char32_t take() {
    int32_t character = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest_.data()),
                                         std::ssize(rest_), &character);
    if (length <= 0) refuse("an unfinished end");
    rest_.remove_prefix(length);
    return character;
  }

  std::optional<size_t> number(int base = 10, size_t digits = 9) {
    size_t value = 0;
    const std::string_view text = rest_.substr(0, digits);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - text.data());
    return value;
  }

  bool at_branch_end() const { return rest_.empty() || rest_[0] == '|' || rest_[0] == ')'; }

  Condition look_ahead() {
    is_negated_ = rest_[2] == '!';
    rest_.remove_prefix(3);
    const Rule rule = grammar_.sequence({alternatives(1, true), anything_});
    if (!eat(")") || ends_anchored_) refuse("a look-ahead that is not closed, or holds a $");
    return {rule, std::exchange(is_negated_, false)};
  }

  // An anchor in some branch of a group is applied to them all, which only allows less.
  Rule alternatives(int depth, bool at_start) {
    if (depth > max_depth) refuse(fmt::format("groups more than {} deep", max_depth));
    std::vector<Rule> branches;
    do {
      std::vector<Rule> parts;
      if (at_start) starts_anchored_ |= eat("^");
      while (!at_branch_end()) {
        if (!eat("$")) {
          parts.push_back(repeated(atom(depth, at_start && parts.empty())));
          continue;
        }
        if (!at_branch_end() || (depth > 0 && !ends_after_group())) refuse("a $ before its end");
        ends_anchored_ = true;
      }
      if (depth == 0 && !std::exchange(starts_anchored_, false))
        parts.insert(parts.begin(), anything_);
      if (depth == 0 && !std::exchange(ends_anchored_, false)) parts.push_back(anything_);
      branches.push_back(grammar_.sequence(parts));
    } while (eat("|"));
    return grammar_.choice(std::move(branches));
  }

  // For (a$|b$), where the last group is the only one left open.
  bool ends_after_group() const { return rest_.find(')') + 1 == rest_.size(); }

  Rule atom(int depth, bool at_start) {
    if (eat("(")) {
      if (!eat("?:") && rest_.starts_with('?')) refuse("look-around, flags or a named group");
      const std::string_view inside = rest_;
      const Rule rule = alternatives(depth + 1, at_start);
      if (!eat(")")) refuse("an unmatched (");
      if (inside.starts_with('^') && rest_.find_first_of("*+{") == 0) refuse("a repeated ^");
      return rule;
    }
    if (rest_.find_first_of("^*+?") == 0) refuse(fmt::format("a misplaced {}", rest_[0]));
    const Class characters =
        eat("[")   ? bracketed()
        : eat(".") ? with_doubt({{'\n', '\n'}}, {{'\r', '\r'}, {0x2028, 0x2029}}).negated()
                   : single();
    return one_of_(is_negated_ ? characters.maybe : characters.sure);
  }

  Class single() {
    char32_t character = take();
    if (character != '\\') return exactly(character, character);
    character = take();
    if (character > 0x7F || std::isalnum(static_cast<int>(character)) == 0)
      return exactly(character, character);
    const auto letter = static_cast<char>(character);
    if (const auto named = named_class(letter)) return *named;
    if (const size_t at = std::string_view("tnvfr").find(letter); at != std::string_view::npos)
      return exactly('\t' + at, '\t' + at);
    const auto code = letter == 'x' ? number(16, 2) : letter == 'u' ? number(16, 4) : std::nullopt;
    if (!code) refuse(fmt::format("the escape \\{}", letter));
    return exactly(*code, *code);
  }

  Class bracketed() {
    const bool negated = eat("^");
    Class all;
    const auto is_one = [](const Class& item) {
      return item.maybe.size() == 1 && item.maybe[0].first == item.maybe[0].last;
    };
    while (!eat("]")) {
      Class item = single();
      if (is_one(item) && !rest_.starts_with("-]") && eat("-")) {
        const Class end = single();
        if (!is_one(end) || end.sure[0].last < item.sure[0].first) refuse("a bad range");
        item = exactly(item.sure[0].first, end.sure[0].last);
      }
      all.add(item);
    }
    return negated ? all.negated() : all;
  }

  Rule repeated(Rule rule) {
    size_t least = 0;
    std::optional<size_t> most;
    if (eat("+")) {
      least = 1;
    } else if (eat("?")) {
      most = 1;
    } else if (eat("{")) {
      const std::optional<size_t> first = number();
      most = eat(",") ? number() : first;
      if (!first || !eat("}")) refuse("a { that is not a count");
      least = *first;
    } else if (!eat("*")) {
      return rule;
    }
    eat("?");
    return grammar_.repeat(rule, least, most);
  }

  Grammar& grammar_;
  const std::function<Rule(const Characters&)>& one_of_;
  std::string_view rest_;
  Rule anything_;
  bool starts_anchored_ = false;  // these two are of the outermost branch
  bool ends_anchored_ = false;
  bool is_negated_ = false;
};

}  // namespace

std::vector<Condition> read_pattern(Grammar& grammar, std::string_view pattern,
                                    const std::function<Rule(const Characters&)>& one_of) {
  return Parser(grammar, pattern, one_of).whole();
}

}  // namespace sluice
