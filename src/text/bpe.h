#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "text/vocabulary.h"

namespace sluice {

constexpr size_t max_merges = size_t{1} << 22;

struct BpeOptions {
  bool byte_fallback = false;    // a character without a token becomes a token for each byte
  bool ignore_merges = false;    // a word that is a token stays whole
  std::optional<Token> unknown;  // without it, a character that has no token is dropped
  bool fuse_unknown = false;     // one unknown token stands for a run of such characters
};

// Byte-pair encoding: a word starts as characters, and the best pair of neighbours is joined, the
// leftmost among equals, until no pair is left that may join.
class Bpe {
 public:
  // `merges` holds a left and then a right half for each merge, best first.
  static Bpe from_merges(Vocabulary vocabulary, const StringList& merges, BpeOptions options);

  // SentencePiece joins any pair that spells a token, and prefers the highest score.
  static Bpe from_scores(Vocabulary vocabulary, std::span<const double> scores, BpeOptions options);

  const Vocabulary& vocabulary() const { return vocabulary_; }

  // Keeps characters and merges from ever forming this token.
  void withhold(Token token);

  // Appends the tokens of `word`, which is valid UTF-8. False, perhaps before its end, if there are
  // then over `limit`.
  bool encode(std::string_view word, std::vector<Token>& tokens, size_t limit = SIZE_MAX) const;

 private:
  static constexpr Token none = -1;

  struct Merge {
    Token left = none;
    Token right = none;
    Token joined = none;
    float cost = 0;  // the rank, or minus the score
  };
  static_assert(max_merges <= size_t{1} << std::numeric_limits<float>::digits);

  Bpe(Vocabulary vocabulary, BpeOptions options);

  std::optional<Token> find_ordinary(std::string_view spelling) const;
  size_t slot_of(Token left, Token right) const;
  std::optional<Merge> find_merge(Token left, Token right) const;
  void append_characters(std::string_view word, std::vector<Token>& tokens) const;
  void join_pairs(std::span<Token> tokens) const;
  size_t first_cut(std::string_view word) const;
  bool is_plainly_over(std::string_view part, size_t limit) const;

  Vocabulary vocabulary_;
  BpeOptions options_;
  std::vector<bool> withheld_;
  std::vector<bool> neighbours_;  // the pairs of bytes that occur in some token

  std::array<Token, 256> byte_tokens_{};
  std::vector<Merge> merges_;  // a hash table; empty when there are scores
  std::vector<float> scores_;
};

void check_merge_count(size_t count);

}  // namespace sluice
