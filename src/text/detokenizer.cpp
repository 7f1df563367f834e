#include "text/detokenizer.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "text/spelling.h"

namespace sluice {
namespace {

// How many bytes at the end belong to a character that the next token may complete.
size_t unfinished_bytes(std::string_view bytes) {
  for (size_t count = 1; count <= std::min<size_t>(3, bytes.size()); ++count) {
    const char byte = bytes[bytes.size() - count];
    if (continues_character(byte)) continue;
    const size_t needed = character_bytes(byte);
    return count < needed && needed <= 4 ? count : 0;
  }
  return 0;
}

// nlohmann's writer places U+FFFD as Python does; utf8proc has no such conversion.
std::string replace_invalid(std::string_view bytes) {
  using nlohmann::json;
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace

Detokenizer::Detokenizer(const Tokenizer& tokenizer, bool starts_text)
    : tokenizer_(&tokenizer), strips_space_(starts_text && tokenizer.strips_leading_space()) {}

std::string Detokenizer::push(Token token) {
  std::string_view piece = tokenizer_->printed(token);
  if (piece.empty()) return {};
  if (std::exchange(strips_space_, false) && piece.starts_with(' ')) piece.remove_prefix(1);
  held_ += piece;
  return release(held_.size() - unfinished_bytes(held_));
}

std::string Detokenizer::finish() { return release(held_.size()); }

std::string Detokenizer::release(size_t length) {
  std::string text = replace_invalid(std::string_view(held_).substr(0, length));
  held_.erase(0, length);
  return text;
}

}  // namespace sluice
