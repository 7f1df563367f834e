#include "text/bpe.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "base/error.h"
#include "base/utf8.h"
#include "text/spelling.h"

namespace sluice {

namespace {

// The byte at that place and the one before it.
size_t pair_at(std::string_view text, size_t at) {
  return static_cast<uint8_t>(text[at - 1]) * size_t{256} + static_cast<uint8_t>(text[at]);
}

}  // namespace

Bpe::Bpe(Vocabulary vocabulary, BpeOptions options)
    : vocabulary_(std::move(vocabulary)), options_(options), withheld_(vocabulary_.size()) {
  if (vocabulary_.size() == 0) fail("the vocabulary is empty. Download the file again.");
  for (int byte = 0; byte < 256; ++byte) {
    byte_tokens_[byte] = vocabulary_.find(spell_byte_token(byte)).value_or(none);
  }
  neighbours_.resize(size_t{256} * 256);
  for (Token token = 0; token < static_cast<Token>(vocabulary_.size()); ++token) {
    const std::string_view spelling = vocabulary_.spelling(token);

    for (size_t at = 1; at < spelling.size(); ++at) neighbours_[pair_at(spelling, at)] = true;
  }
}

Bpe Bpe::from_merges(Vocabulary vocabulary, const StringList& merges, BpeOptions options) {
  Bpe bpe(std::move(vocabulary), options);
  const size_t count = merges.size() / 2;
  check_merge_count(count);
  bpe.merges_.resize(count + count / 2 + 1);
  std::string joined;
  for (size_t rank = 0; rank < count; ++rank) {
    const auto token_of = [&](std::string_view spelling) {
      const std::optional<Token> token = bpe.vocabulary_.find(spelling);
      if (!token) {
        fail("merge {} needs \"{}\", which is not in the vocabulary. Download the file again.",
             with_commas(rank + 1), spelling);
      }
      return *token;
    };
    const std::string_view left = merges[2 * rank];
    const std::string_view right = merges[2 * rank + 1];
    joined.assign(left).append(right);
    const Merge merge{token_of(left), token_of(right), token_of(joined), static_cast<float>(rank)};
    bpe.merges_[bpe.slot_of(merge.left, merge.right)] = merge;
  }
  return bpe;
}

Bpe Bpe::from_scores(Vocabulary vocabulary, std::span<const double> scores, BpeOptions options) {
  if (scores.size() != vocabulary.size() ||
      std::ranges::any_of(scores, [](double score) { return std::isnan(score); })) {
    fail("not every token has a score. Download the file again.");
  }
  Bpe bpe(std::move(vocabulary), options);
  bpe.scores_.assign(scores.begin(), scores.end());
  return bpe;
}

void Bpe::withhold(Token token) {
  if (static_cast<size_t>(token) < withheld_.size()) withheld_[token] = true;
}

bool Bpe::encode(std::string_view word, std::vector<Token>& tokens, size_t limit) const {
  if (const auto whole = options_.ignore_merges ? find_ordinary(word) : std::nullopt) {
    tokens.push_back(*whole);
    word = {};
  }
  while (!word.empty() && tokens.size() <= limit) {
    const std::string_view part = word.substr(0, first_cut(word));
    word.remove_prefix(part.size());
    const std::ptrdiff_t start = std::ssize(tokens);
    if (is_plainly_over(part, limit)) return false;
    append_characters(part, tokens);
    join_pairs(std::span(tokens).subspan(start));
    tokens.erase(std::remove(tokens.begin() + start, tokens.end(), Token{none}), tokens.end());
  }
  return tokens.size() <= limit;
}

// Joining takes some thirty bytes a character, so a huge run is first counted in slices. Each cut
// may add a few tokens.
bool Bpe::is_plainly_over(std::string_view part, size_t limit) const {
  constexpr size_t slice_bytes = size_t{1} << 16;
  constexpr size_t added_by_a_cut = 16;
  if (part.size() <= slice_bytes || part.size() <= limit) return false;
  size_t count = 0;
  while (!part.empty() && count <= limit) {
    const size_t length = character_start(part, slice_bytes);
    std::vector<Token> tokens;
    encode(part.substr(0, length), tokens);
    count += tokens.size() - std::min(tokens.size(), added_by_a_cut);
    part.remove_prefix(length);
  }
  return count > limit;
}

// A SentencePiece "word" is the whole text. It can be cut, with no change to its tokens, between
// two known characters that no token has side by side.
size_t Bpe::first_cut(std::string_view word) const {
  constexpr size_t least_bytes = 4096;
  for (size_t at = least_bytes; at < word.size(); ++at) {
    if (continues_character(word[at]) || neighbours_[pair_at(word, at)]) continue;
    const size_t before = character_start(word, at - 1);
    if (find_ordinary(word.substr(before, at - before)) &&
        find_ordinary(word.substr(at, character_bytes(word[at]))))
      return at;
  }
  return word.size();
}

std::optional<Token> Bpe::find_ordinary(std::string_view spelling) const {
  const std::optional<Token> token = vocabulary_.find(spelling);
  return token && !withheld_[*token] ? token : std::nullopt;
}

size_t Bpe::slot_of(Token left, Token right) const {
  // Scaling the hash, not masking it, frees the table from being a power of two in size.
  const uint64_t pair = static_cast<uint64_t>(left) << 32 | static_cast<uint32_t>(right);
  size_t slot = (pair * 0x9E3779B97F4A7C15 >> 32) * merges_.size() >> 32;
  while (merges_[slot].left != none &&
         (merges_[slot].left != left || merges_[slot].right != right)) {
    if (++slot == merges_.size()) slot = 0;
  }
  return slot;
}

std::optional<Bpe::Merge> Bpe::find_merge(Token left, Token right) const {
  if (scores_.empty()) {
    const Merge& merge = merges_[slot_of(left, right)];
    if (merge.joined == none || withheld_[merge.joined]) return std::nullopt;
    return merge;
  }
  const std::optional<Token> joined =
      find_ordinary(std::string(vocabulary_.spelling(left)).append(vocabulary_.spelling(right)));
  if (!joined) return std::nullopt;
  return Merge{left, right, *joined, -scores_[*joined]};
}

void Bpe::append_characters(std::string_view word, std::vector<Token>& tokens) const {
  const auto has_token = [&](unsigned char byte) { return byte_tokens_[byte] != none; };
  bool after_unknown = false;
  while (!word.empty()) {
    const std::string_view character = word.substr(0, character_bytes(word[0]));
    word.remove_prefix(character.size());
    bool unknown = false;
    if (const std::optional<Token> token = find_ordinary(character)) {
      tokens.push_back(*token);
    } else if (options_.byte_fallback && std::ranges::all_of(character, has_token)) {
      for (const unsigned char byte : character) tokens.push_back(byte_tokens_[byte]);
    } else if (options_.unknown) {
      if (!after_unknown || !options_.fuse_unknown) tokens.push_back(*options_.unknown);
      unknown = true;
    }
    after_unknown = unknown;
  }
}

// A joined pair takes the left token's place and leaves `none` in the right one's. A heap keeps
// this O(n log n), which matters for a long run that has no place for a cut.
void Bpe::join_pairs(std::span<Token> tokens) const {
  const auto size = static_cast<uint32_t>(tokens.size());
  if (size < 2) return;

  struct Neighbours {
    uint32_t previous;
    uint32_t next;
  };
  std::vector<Neighbours> links(size);
  for (uint32_t at = 0; at < size; ++at) links[at] = {at - 1, at + 1};

  struct Candidate {
    Merge merge;
    uint32_t at;
    bool operator<(const Candidate& other) const {
      return std::tie(merge.cost, at) > std::tie(other.merge.cost, other.at);
    }
  };
  std::vector<Candidate> storage;
  storage.reserve(size);
  std::priority_queue<Candidate> candidates({}, std::move(storage));
  const auto offer = [&](uint32_t at) {
    if (at >= size || links[at].next == size) return;
    if (const auto merge = find_merge(tokens[at], tokens[links[at].next])) {
      candidates.push({*merge, at});
    }
  };

  for (uint32_t at = 0; at < size; ++at) offer(at);
  while (!candidates.empty()) {
    const auto [merge, at] = candidates.top();
    candidates.pop();
    const uint32_t right = links[at].next;
    if (tokens[at] != merge.left || right == size || tokens[right] != merge.right) continue;
    tokens[at] = merge.joined;
    tokens[right] = none;
    links[at].next = links[right].next;
    if (links[at].next != size) links[links[at].next].previous = at;
    offer(links[at].previous);
    offer(at);
  }
}

void check_merge_count(size_t count) {
  if (count > max_merges)
    fail("there are more than the limit of {} merges.", with_commas(max_merges));
}

}  // namespace sluice
