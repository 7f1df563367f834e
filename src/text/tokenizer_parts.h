#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "text/added_tokens.h"
#include "text/bpe.h"
#include "text/normalizer.h"
#include "text/pre_tokenizer.h"

namespace sluice {

class GgufHeader;
struct TokenizerConfig;

constexpr size_t max_added_tokens = size_t{1} << 16;

// Tokens that open or close a turn or a text, whatever type a file gives them.
bool is_turn_marker(std::string_view spelling);

// How the spelling of a token turns back into bytes.
struct Decoding {
  bool byte_level = false;
  bool byte_tokens = false;
  std::string space_mark;  // empty if spaces are not marked
  bool strips_leading_space = false;
};

// A tokenizer as either file format describes it, in the order that text passes through.
struct TokenizerParts {
  std::vector<AddedToken> added;
  Normalizer normalizer;
  PreTokenizer pre_tokenizer;
  Bpe model;
  std::vector<Token> opening;  // BOS
  std::vector<Token> closing;  // EOS
  Decoding decoding;
};

// The errors of these and of the parts are clauses, which Tokenizer puts after the file's name.
TokenizerParts parts_from_json(const std::filesystem::path& path, const TokenizerConfig& config);
TokenizerParts parts_from_gguf(const GgufHeader& header);

}  // namespace sluice
