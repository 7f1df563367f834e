#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/token.h"
#include "text/marked_text.h"
#include "text/markup.h"

namespace sluice {

class GgufHeader;
struct TokenizerConfig;
struct TokenizerParts;

// Turns text into tokens, and tokens into bytes. Several threads may use one at once.
class Tokenizer {
 public:
  static Tokenizer from_json(const std::filesystem::path& tokenizer_json);
  static Tokenizer from_json(const std::filesystem::path& tokenizer_json,
                             const TokenizerConfig& config);
  static Tokenizer from_gguf(const GgufHeader& header);

  // For random weights that come with no tokenizer: a token for each byte, then made-up words.
  static Tokenizer stand_in(size_t size);

  Tokenizer(Tokenizer&&) noexcept;
  Tokenizer& operator=(Tokenizer&&) noexcept;
  ~Tokenizer();

  // As `tokenizers` does: control tokens are recognised, and BOS and EOS added if the file says so.
  std::vector<Token> encode(std::string_view text) const;

  // A control token that overlaps the data is ordinary text. `add_special` adds BOS and EOS if the
  // file says so, but never a second BOS. Nothing, as soon as it is plain that there are over
  // `limit`.
  std::optional<std::vector<Token>> encode(const MarkedText& text, bool add_special,
                                           size_t limit) const;
  std::vector<Token> encode(const MarkedText& text, bool add_special) const {
    return *encode(text, add_special, SIZE_MAX);
  }

  // The token's bytes, which may be part of a character. Models pad their vocabulary, so any id
  // is accepted, and one that has no token gives no bytes.
  std::string_view piece(Token token) const;
  bool is_control(Token token) const;
  // Found whole in a text, as every control token is.
  bool is_added(Token token) const;

  // What the token adds to an answer: nothing for a control token, unless it is the markup's.
  std::string_view printed(Token token) const;
  const Markup& markup() const { return *markup_; }
  bool has_thinking() const { return has_thinking(*markup_); }

  // The token that the file spells this way, such as "<|im_end|>" or "Ġthe".
  std::optional<Token> find(std::string_view content) const;
  size_t size() const;

  // Whether decoding drops the space that encoding puts before a text.
  bool strips_leading_space() const;

 private:
  struct Tables;

  explicit Tokenizer(TokenizerParts parts);

  bool has_thinking(const Markup& markup) const {
    return find(markup.tokens[0]) && find(markup.tokens[1]);
  }

  std::unique_ptr<const Tables> tables_;
  const Markup* markup_ = markups;
};

}  // namespace sluice
