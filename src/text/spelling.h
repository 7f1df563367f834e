#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <string_view>

// How vocabularies write bytes and spaces as printable characters.

namespace sluice {

// SentencePiece writes a space as U+2581.
constexpr std::string_view space_mark = "▁";

// The length of the UTF-8 character that starts with `lead`.
constexpr size_t character_bytes(char lead) {
  return std::max(1, std::countl_one(static_cast<unsigned char>(lead)));
}

constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

// GPT-2's alphabet has one character for each byte: " a\n" is "ĠaĊ". Reading gives nothing if a
// character is not in the alphabet.
std::string spell_byte_level(std::string_view bytes);
std::optional<std::string> read_byte_level(std::string_view spelling);

// Byte fallback has one token for each byte: '\n' is "<0x0A>".
std::string spell_byte_token(unsigned char byte);
std::optional<char> read_byte_token(std::string_view spelling);

// `from` may not be empty.
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

}  // namespace sluice
