#include "text/added_tokens.h"

#include <algorithm>

#include "text/pattern.h"
#include "text/spelling.h"

namespace sluice {
namespace {

std::string_view character_at(std::string_view text, size_t at) {
  return text.substr(at, at < text.size() ? character_bytes(text[at]) : 0);
}

std::string_view character_before(std::string_view text, size_t at) {
  if (at == 0) return {};
  size_t begin = at - 1;
  while (continues_character(text[begin])) --begin;
  return text.substr(begin, at - begin);
}

bool is_space(std::string_view character) {
  static const Pattern space = Pattern::regex(R"(\s)");
  return space.find(character, 0).has_value();
}

// Unicode's word characters, with the joiners and the letters in circles and squares.
bool is_in_word(std::string_view character) {
  static const Pattern word =
      Pattern::regex(R"([\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}\x{24B6}-\x{24E9})"
                     R"(\x{1F130}-\x{1F149}\x{1F150}-\x{1F169}\x{1F170}-\x{1F189}])");
  return word.find(character, 0).has_value();
}

}  // namespace

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::erase_if(tokens_, [](const AddedToken& token) { return token.content.empty(); });
  std::ranges::sort(tokens_, {}, &AddedToken::content);
  for (const AddedToken& token : tokens_) {
    first_bytes_.set(static_cast<unsigned char>(token.content[0]));
  }
}

std::vector<AddedTokenFinder::Segment> AddedTokenFinder::split(
    std::string_view text, std::span<const ByteRange> data) const {
  std::vector<Segment> segments;
  size_t done = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!first_bytes_[static_cast<unsigned char>(text[at])]) continue;
    while (!data.empty() && data[0].end <= std::max(at, data[0].begin)) data = data.subspan(1);
    const size_t next_data = data.empty() ? text.size() : std::max(at, data[0].begin);
    const AddedToken* token = longest_prefix(text.substr(at), next_data - at);
    if (!token) continue;

    ByteRange range{at, at + token->content.size()};
    at = range.end - 1;
    if (token->single_word && (is_in_word(character_before(text, range.begin)) ||
                               is_in_word(character_at(text, range.end)))) {
      continue;
    }
    while (token->lstrip && range.begin > done && is_space(character_before(text, range.begin))) {
      range.begin -= character_before(text, range.begin).size();
    }
    // `tokenizers` still finds tokens in the space that rstrip swallows, so `at` stays behind.
    if (token->rstrip) range.end = std::max(range.end, done);
    while (token->rstrip && is_space(character_at(text, range.end))) {
      range.end += character_at(text, range.end).size();
    }
    if (done < range.begin) segments.push_back({{done, range.begin}});
    segments.push_back({range, token->id});
    done = range.end;
  }
  if (done < text.size()) segments.push_back({{done, text.size()}});
  return segments;
}

// Each byte narrows the sorted tokens to those that begin alike; the shortest comes first.
const AddedToken* AddedTokenFinder::longest_prefix(std::string_view text,
                                                   size_t bytes_before_data) const {
  const AddedToken* longest = nullptr;
  std::span<const AddedToken> alike = tokens_;
  for (size_t length = 1; length <= text.size() && !alike.empty(); ++length) {
    const auto last_byte = [&](std::string_view bytes) {
      return static_cast<unsigned char>(bytes[length - 1]);
    };
    alike = std::ranges::equal_range(alike, last_byte(text), {}, [&](const AddedToken& token) {
      return last_byte(token.content);
    });
    for (; !alike.empty() && alike[0].content.size() == length; alike = alike.subspan(1)) {
      if (!alike[0].control || length <= bytes_before_data) longest = alike.data();
    }
  }
  return longest;
}

}  // namespace sluice
