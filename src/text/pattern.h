#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "text/marked_text.h"

struct pcre2_real_code_8;

namespace sluice {

constexpr size_t max_pattern_stack_bytes = size_t{64} << 20;

// What a tokenizer searches text for. A match is never empty.
class Pattern {
 public:
  static Pattern literal(std::string_view text);

  // Takes Oniguruma's syntax, as `tokenizers` does, and refuses what PCRE2 would read differently.
  static Pattern regex(std::string_view source);

  // The first match at or after `from`. The caller has checked that `text` is valid UTF-8.
  std::optional<ByteRange> find(std::string_view text, size_t from) const;

 private:
  Pattern() = default;

  std::string literal_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace sluice
