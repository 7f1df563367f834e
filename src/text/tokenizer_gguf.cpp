#include <algorithm>

#include "base/error.h"
#include "formats/gguf.h"
#include "text/spelling.h"
#include "text/tokenizer_file.h"
#include "text/tokenizer_parts.h"

namespace sluice {
namespace {

enum class TokenType { normal = 1, unknown, control, user_defined, unused, byte };

constexpr std::string_view llama3_words =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view qwen2_words =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view qwen35_words =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N})"
    R"(| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view tekken_words =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view o200k_words =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)?)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)?)"
    R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

// GGUF stores only a name for all that tokenizer.json says around the vocabulary and the merges.
struct Recipe {
  std::string_view name;
  std::string_view words;
  bool splits_digits = false;
  bool nfc = false;
  bool ignore_merges = false;
  bool adds_bos = false;  // unless the file says otherwise
};

constexpr Recipe recipes[] = {
    {.name = "gpt-2", .words = gpt2_words},
    {.name = "smollm", .words = gpt2_words, .splits_digits = true},
    {.name = "llama-bpe", .words = llama3_words, .ignore_merges = true, .adds_bos = true},
    {.name = "llama3", .words = llama3_words, .ignore_merges = true, .adds_bos = true},
    {.name = "llama-v3", .words = llama3_words, .ignore_merges = true, .adds_bos = true},
    {.name = "qwen2", .words = qwen2_words, .nfc = true},
    {.name = "deepseek-r1-qwen", .words = qwen2_words, .nfc = true},
    {.name = "qwen35", .words = qwen35_words, .nfc = true},
    {.name = "gpt-4o", .words = o200k_words, .ignore_merges = true},
    {.name = "tekken", .words = tekken_words, .ignore_merges = true, .adds_bos = true},
};

const Recipe& find_recipe(const GgufHeader& header) {
  const std::optional<std::string_view> name = header.string("tokenizer.ggml.pre");
  if (!name) fail("it lacks tokenizer.ggml.pre. Use a newer conversion of the model.");
  const auto* recipe = std::ranges::find(recipes, *name, &Recipe::name);
  if (recipe == std::end(recipes)) {
    fail("the pre-tokenizer {} is not supported. Try the model's safetensors version.", *name);
  }
  return *recipe;
}

struct TokenList {
  Vocabulary vocabulary;
  std::vector<AddedToken> added;
  std::optional<Token> unknown;
};

TokenList read_tokens(const GgufHeader& header) {
  const std::vector<std::string_view> tokens = header.strings("tokenizer.ggml.tokens");
  const std::vector<double> types = header.numbers("tokenizer.ggml.token_type");
  check_vocabulary_size(tokens.size());
  if (!types.empty() && types.size() != tokens.size()) {
    fail("not every token has a type. Download the file again.");
  }
  TokenList list;
  StringList spellings;
  for (Token id = 0; id < std::ssize(tokens); ++id) {
    const auto is = [&](TokenType type) {
      return !types.empty() && types[id] == static_cast<double>(type);
    };
    // Converters pad the vocabulary with unused tokens such as "[PAD151669]".
    spellings.push_back(is(TokenType::unused) ? "" : tokens[id]);
    if (is(TokenType::unknown)) list.unknown = id;
    const bool control =
        is(TokenType::control) || is(TokenType::unknown) || is_turn_marker(tokens[id]);
    if (control || is(TokenType::user_defined)) {
      list.added.push_back({.content = std::string(tokens[id]), .id = id, .control = control});
    }
  }
  list.vocabulary = Vocabulary(std::move(spellings));
  return list;
}

// `which` is "bos" or "eos".
std::vector<Token> read_framing(const GgufHeader& header, std::string_view which, bool by_default) {
  if (!header.integer(fmt::format("tokenizer.ggml.add_{}_token", which)).value_or(by_default)) {
    return {};
  }
  const std::string key = fmt::format("tokenizer.ggml.{}_token_id", which);
  const int64_t id = header.integer(key).value_or(-1);
  if (static_cast<size_t>(id) >= max_vocabulary_size) {
    fail("{} is missing or not a token. Download the file again.", key);
  }
  return {static_cast<Token>(id)};
}

StringList read_merges(const GgufHeader& header) {
  StringList merges;
  for (const std::string_view merge : header.strings("tokenizer.ggml.merges")) {
    append_merge(merge, merges);
  }
  if (merges.size() == 0) fail("it lacks tokenizer.ggml.merges. Use another conversion.");
  return merges;
}

TokenizerParts read_byte_level_bpe(const GgufHeader& header) {
  const Recipe& recipe = find_recipe(header);
  const StringList merges = read_merges(header);
  TokenList tokens = read_tokens(header);
  TokenizerParts parts{.model = Bpe::from_merges(std::move(tokens.vocabulary), merges,
                                                 {.ignore_merges = recipe.ignore_merges})};
  parts.added = std::move(tokens.added);
  if (recipe.nfc) parts.normalizer.steps.emplace_back(Normalizer::Nfc{});
  std::vector<PreTokenizer::Step>& steps = parts.pre_tokenizer.steps;
  if (recipe.splits_digits) steps.emplace_back(PreTokenizer::Split{Pattern::regex(one_digit)});
  steps.emplace_back(PreTokenizer::Split{Pattern::regex(recipe.words)});
  parts.pre_tokenizer.byte_level = parts.decoding.byte_level = true;
  parts.opening = read_framing(header, "bos", recipe.adds_bos);
  parts.closing = read_framing(header, "eos", false);
  return parts;
}

TokenizerParts read_sentencepiece(const GgufHeader& header) {
  for (const char* key :
       {"tokenizer.ggml.remove_extra_whitespaces", "tokenizer.ggml.precompiled_charsmap"}) {
    if (std::ranges::any_of(header.numbers(key), [](double value) { return value != 0; })) {
      fail("{} is not supported.", key);
    }
  }
  TokenList tokens = read_tokens(header);
  TokenizerParts parts{
      .model = Bpe::from_scores(
          std::move(tokens.vocabulary), header.numbers("tokenizer.ggml.scores"),
          {.byte_fallback = true, .unknown = tokens.unknown, .fuse_unknown = true})};
  const bool prefixed = header.integer("tokenizer.ggml.add_space_prefix").value_or(1) != 0;
  const std::string mark(space_mark);
  parts.added = std::move(tokens.added);
  // Converters write Gemma's runs of spaces with spaces or with marks, and normalized they match
  // either way. With a prefix, a normalized token would match only after a space.
  for (AddedToken& token : parts.added) token.normalized = !token.control && !prefixed;
  if (prefixed) parts.normalizer.steps.emplace_back(Normalizer::Prepend{mark});
  parts.normalizer.steps.emplace_back(Normalizer::Replace{Pattern::literal(" "), mark});
  parts.opening = read_framing(header, "bos", true);
  parts.closing = read_framing(header, "eos", false);
  parts.decoding = {.byte_tokens = true, .space_mark = mark, .strips_leading_space = prefixed};
  return parts;
}

// SentencePiece's spelling, with merges in place of scores.
TokenizerParts read_gemma4(const GgufHeader& header) {
  TokenList tokens = read_tokens(header);
  TokenizerParts parts{
      .model = Bpe::from_merges(
          std::move(tokens.vocabulary), read_merges(header),
          {.byte_fallback = true, .unknown = tokens.unknown, .fuse_unknown = true})};
  parts.added = std::move(tokens.added);
  // Converters unmark the control tokens that must print, which would let data spell them.
  for (AddedToken& token : parts.added)
    token.control |= token.content.starts_with("<|") || token.content.ends_with("|>");
  const std::string mark(space_mark);
  parts.normalizer.steps.emplace_back(Normalizer::Replace{Pattern::literal(" "), mark});
  parts.opening = read_framing(header, "bos", true);
  parts.decoding = {.byte_tokens = true, .space_mark = mark};
  return parts;
}

}  // namespace

TokenizerParts parts_from_gguf(const GgufHeader& header) {
  const std::optional<std::string_view> model = header.string("tokenizer.ggml.model");
  if (!model) fail("it lacks tokenizer.ggml.model. Use a GGUF file that includes its tokenizer.");
  if (*model == "gpt2") return read_byte_level_bpe(header);
  if (*model == "llama") return read_sentencepiece(header);
  if (*model == "gemma4") return read_gemma4(header);
  fail("the tokenizer model {} is not supported.", *model);
}

}  // namespace sluice
