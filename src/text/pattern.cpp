#include "text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cctype>
#include <limits>
#include <new>

#include "base/error.h"

namespace sluice {
namespace {

std::string describe(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// The escape at the start of `rest`, such as \s or \p{Lu}.
std::string_view leading_escape(std::string_view rest) {
  const bool braced =
      rest.size() > 2 && rest[2] == '{' && (rest[1] == 'p' || rest[1] == 'P' || rest[1] == 'x');
  const size_t close = braced ? rest.find('}') : std::string_view::npos;
  return rest.substr(0, close == std::string_view::npos ? 2 : close + 1);
}

// The engines disagree on \w, \b, \h and on script names such as \p{Han}, among others.
bool means_the_same(std::string_view escape) {
  const char letter = escape.back() == '}' ? escape[1] : escape.back();
  if (letter == 'p' || letter == 'P') return escape.size() <= std::string_view("\\p{Lu}").size();
  return !std::isalnum(static_cast<unsigned char>(letter)) ||
         std::string_view("dDfnrtx").find(letter) != std::string_view::npos;
}

std::string translate(std::string_view source) {
  std::string result;
  bool in_class = false;
  for (std::string_view rest = source; !rest.empty();) {
    const std::string_view item = rest[0] == '\\' ? leading_escape(rest) : rest.substr(0, 1);
    const auto refuse = [&](std::string_view what) {
      fail("{} in the pattern {:.200} is not supported.", what, source);
    };
    // PCRE2's own \s also matches U+180E, which Unicode has stopped calling a space.
    if (item == "\\s") {
      result += "\\p{White_Space}";
    } else if (item == "\\S") {
      result += "\\P{White_Space}";
    } else {
      if (item[0] == '\\' && !means_the_same(item)) refuse(item);
      if (in_class && (item == "[" || rest.starts_with("&&"))) refuse("a class within a class");
      if (!in_class && (rest.starts_with("}+") || rest.starts_with("{,")))
        refuse(rest.substr(0, 2));
      if (!in_class && rest.starts_with("(?m")) refuse("(?m");
      if (item == "[" || item == "]") in_class = item == "[";
      result += item;
    }
    rest.remove_prefix(item.size());
  }
  return result;
}

// A repeated group takes stack for each repeat, and PCRE2's default of 32 KiB is soon spent.
// The larger stack is only reserved until a match needs it.
struct MatchScratch {
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  Owned<pcre2_match_data> data{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  Owned<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  Owned<pcre2_jit_stack> stack{pcre2_jit_stack_create(32 << 10, max_pattern_stack_bytes, nullptr),
                               pcre2_jit_stack_free};

  MatchScratch() {
    if (!data || !context) throw std::bad_alloc();
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
    // Backing out of a run of spaces costs a step for each, which the default limit would count.
    pcre2_set_match_limit(context.get(), std::numeric_limits<int32_t>::max());
  }
};

}  // namespace

Pattern Pattern::literal(std::string_view text) {
  if (text.empty()) fail("an empty pattern is not supported.");
  Pattern pattern;
  pattern.literal_ = text;
  return pattern;
}

Pattern Pattern::regex(std::string_view source) {
  const std::string translated = translate(source);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.data()), translated.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &error, &offset, nullptr);
  if (!code) fail("the pattern {:.200} is not valid: {}.", source, describe(error));
  Pattern pattern;
  pattern.code_.reset(code, pcre2_code_free);
  uint32_t matches_empty = 0;
  pcre2_pattern_info(code, PCRE2_INFO_MATCHEMPTY, &matches_empty);
  if (matches_empty) fail("the pattern {:.200} can match nothing, which is not supported.", source);
  // Where the system forbids generated code this fails, and pcre2_match interprets the pattern.
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  return pattern;
}

std::optional<ByteRange> Pattern::find(std::string_view text, size_t from) const {
  if (!code_) {
    const size_t at = text.find(literal_, from);
    if (at == std::string_view::npos) return std::nullopt;
    return ByteRange{at, at + literal_.size()};
  }
  if (from == text.size()) return std::nullopt;
  thread_local const MatchScratch scratch;
  const int status =
      pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                  PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, scratch.data.get(), scratch.context.get());
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0) {
    fail("The tokenizer cannot split this text: {}. Break up its longest runs.", describe(status));
  }
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(scratch.data.get());
  return ByteRange{bounds[0], bounds[1]};
}

}  // namespace sluice
