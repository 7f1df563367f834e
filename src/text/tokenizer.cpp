#include "text/tokenizer.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/utf8.h"
#include "formats/gguf.h"
#include "text/spelling.h"
#include "text/tokenizer_config.h"
#include "text/tokenizer_parts.h"

namespace sluice {
namespace {

std::string decode(const Decoding& decoding, std::string_view spelling, bool is_added) {
  if (const auto byte = decoding.byte_tokens ? read_byte_token(spelling) : std::nullopt) {
    return {*byte};
  }
  // Added tokens are matched against the text itself, so they are not in GPT-2's alphabet.
  if (decoding.byte_level && !is_added) {
    if (auto bytes = read_byte_level(spelling)) return std::move(*bytes);
  }
  if (decoding.space_mark.empty()) return std::string(spelling);
  return replace_all(spelling, decoding.space_mark, " ");
}

MarkedText slice(std::string_view text, std::span<const ByteRange> data, ByteRange part) {
  MarkedText result{.text = std::string(text.substr(part.begin, part.end - part.begin))};
  for (auto range = std::ranges::upper_bound(data, part.begin, {}, &ByteRange::end);
       range != data.end() && range->begin < part.end; ++range) {
    result.data.push_back({std::max(range->begin, part.begin) - part.begin,
                           std::min(range->end, part.end) - part.begin});
  }
  return result;
}

struct OverLimit : std::exception {};

template <class Load>
Tokenizer naming_the_file(const std::string& file, Load load) {
  try {
    return load();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(file) != std::string_view::npos) throw;
    fail("Cannot load the tokenizer in {}: {}", file, error.what());
  }
}

}  // namespace

bool is_turn_marker(std::string_view spelling) {
  return spelling.starts_with('<') &&
         (spelling == "<start_of_turn>" || spelling == "<|im_start|>" || spelling == "<bos>" ||
          std::ranges::count(usual_endings, spelling) > 0);
}

struct Tokenizer::Tables {
  explicit Tables(TokenizerParts from) : parts(std::move(from)) {
    for (AddedToken& token : parts.added) token.control |= is_turn_marker(token.content);
    index_added_tokens();
    decode_pieces();
    for (const std::vector<Token>* frame : {&parts.opening, &parts.closing}) {
      if (!std::ranges::all_of(*frame, [&](Token token) { return has(token); })) {
        fail("its BOS or EOS token is not in the vocabulary. Download the file again.");
      }
    }
  }

  bool has(Token token) const { return static_cast<size_t>(token) < pieces.size(); }

  void index_added_tokens() {
    if (parts.added.size() > max_added_tokens) {
      fail("there are more than the limit of {} added tokens.", with_commas(max_added_tokens));
    }
    std::vector<AddedToken> raw;
    std::vector<AddedToken> normalized;
    for (AddedToken token : parts.added) {
      if (!is_utf8(token.content))
        fail("token {} is not UTF-8. Download the file again.", token.id);
      added_ids.emplace(token.content, token.id);
      // Or else merges could spell a control token out of data.
      if (token.control) parts.model.withhold(token.id);
      if (token.normalized) token.content = parts.normalizer.apply({token.content}).text;
      (token.normalized ? normalized : raw).push_back(std::move(token));
    }
    raw_finder = AddedTokenFinder(std::move(raw));
    normalized_finder = AddedTokenFinder(std::move(normalized));
  }

  void decode_pieces() {
    const Vocabulary& vocabulary = parts.model.vocabulary();
    std::vector<const AddedToken*> added(vocabulary.size());
    for (const AddedToken& token : parts.added) {
      added.resize(std::max<size_t>(added.size(), token.id + 1));
      added[token.id] = &token;
    }
    for (Token id = 0; id < std::ssize(added); ++id) {
      const std::string_view spelling = added[id] ? added[id]->content : vocabulary.spelling(id);
      pieces.push_back(decode(parts.decoding, spelling, added[id] != nullptr));
      control.push_back(added[id] && added[id]->control);
    }
    pieces.shrink_to_fit();
  }

  std::vector<Token> encode(std::string_view text, std::span<const ByteRange> data,
                            size_t limit = SIZE_MAX) const {
    if (text.size() > max_document_bytes) {
      fail("The text is larger than the limit of {}.", human_bytes(max_document_bytes));
    }
    if (!is_utf8(text)) fail("The text is not UTF-8. Convert it to UTF-8.");
    std::vector<Token> tokens;
    for (const auto& [range, token] : raw_finder.split(text, data)) {
      if (token) {
        tokens.push_back(*token);
      } else {
        encode_normalized(parts.normalizer.apply(slice(text, data, range)), range.begin == 0, limit,
                          tokens);
      }
      if (tokens.size() > limit) throw OverLimit();
    }
    return tokens;
  }

  void encode_normalized(const MarkedText& marked, bool starts_text, size_t limit,
                         std::vector<Token>& tokens) const {
    const std::string_view text = marked.text;
    for (const auto& [range, token] : normalized_finder.split(text, marked.data)) {
      if (token) {
        tokens.push_back(*token);
      } else {
        parts.pre_tokenizer.split(text.substr(range.begin, range.end - range.begin),
                                  starts_text && range.begin == 0, [&](std::string_view word) {
                                    if (!parts.model.encode(word, tokens, limit)) throw OverLimit();
                                  });
      }
    }
  }

  TokenizerParts parts;
  AddedTokenFinder raw_finder;
  AddedTokenFinder normalized_finder;
  std::map<std::string, Token, std::less<>> added_ids;
  StringList pieces;
  std::vector<bool> control;
};

Tokenizer::Tokenizer(TokenizerParts parts) : tables_(std::make_unique<Tables>(std::move(parts))) {
  while (markup_ != &tag_markup && !has_thinking(*markup_)) ++markup_;
}
Tokenizer::Tokenizer(Tokenizer&&) noexcept = default;
Tokenizer& Tokenizer::operator=(Tokenizer&&) noexcept = default;
Tokenizer::~Tokenizer() = default;

Tokenizer Tokenizer::from_json(const std::filesystem::path& tokenizer_json) {
  return from_json(tokenizer_json, {});
}

Tokenizer Tokenizer::from_json(const std::filesystem::path& tokenizer_json,
                               const TokenizerConfig& config) {
  return naming_the_file(tokenizer_json,
                         [&] { return Tokenizer(parts_from_json(tokenizer_json, config)); });
}

Tokenizer Tokenizer::from_gguf(const GgufHeader& header) {
  return naming_the_file(header.file(), [&] { return Tokenizer(parts_from_gguf(header)); });
}

Tokenizer Tokenizer::stand_in(size_t size) {
  check_vocabulary_size(size);
  StringList spellings;
  for (size_t id = 0; id < std::max<size_t>(size, 256); ++id)
    spellings.push_back(id < 256 ? spell_byte_token(id) : fmt::format(" w{}", id));
  return Tokenizer(
      {.model = Bpe::from_merges(Vocabulary(std::move(spellings)), {}, {.byte_fallback = true}),
       .decoding = {.byte_tokens = true}});
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  const TokenizerParts& parts = tables_->parts;
  std::vector<Token> tokens = tables_->encode(text, {});
  tokens.insert(tokens.begin(), parts.opening.begin(), parts.opening.end());
  tokens.insert(tokens.end(), parts.closing.begin(), parts.closing.end());
  return tokens;
}

std::optional<std::vector<Token>> Tokenizer::encode(const MarkedText& text, bool add_special,
                                                    size_t limit) const {
  const TokenizerParts& parts = tables_->parts;
  std::vector<Token> tokens;
  try {
    tokens = tables_->encode(text.text, text.data, limit);
  } catch (const OverLimit&) {
    return std::nullopt;
  }
  if (!add_special) return tokens;
  const bool has_opening = std::ranges::mismatch(parts.opening, tokens).in1 == parts.opening.end();
  if (!has_opening) tokens.insert(tokens.begin(), parts.opening.begin(), parts.opening.end());
  tokens.insert(tokens.end(), parts.closing.begin(), parts.closing.end());
  return tokens;
}

std::string_view Tokenizer::piece(Token token) const {
  return tables_->has(token) ? tables_->pieces[token] : std::string_view();
}

bool Tokenizer::is_control(Token token) const {
  return tables_->has(token) && tables_->control[token];
}

bool Tokenizer::is_added(Token token) const {
  return std::ranges::count(tables_->parts.added, token, &AddedToken::id) > 0;
}

std::string_view Tokenizer::printed(Token token) const {
  const std::string_view bytes = piece(token);
  const bool silent = is_control(token) && std::ranges::count(markup_->tokens, bytes) == 0;
  return silent ? std::string_view() : bytes;
}

std::optional<Token> Tokenizer::find(std::string_view content) const {
  const auto added = tables_->added_ids.find(content);
  if (added != tables_->added_ids.end()) return added->second;
  return tables_->parts.model.vocabulary().find(content);
}

size_t Tokenizer::size() const { return tables_->pieces.size(); }

bool Tokenizer::strips_leading_space() const {
  return tables_->parts.decoding.strips_leading_space;
}

}  // namespace sluice
