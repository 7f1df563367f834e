#include "text/spelling.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <charconv>

namespace sluice {
namespace {

// Visible Latin-1 characters stand for themselves; the other 68 bytes take U+0100 and on.
constexpr auto character_of_byte = [] {
  std::array<int, 256> characters{};
  int spare = 256;
  for (int byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    characters[byte] = visible ? byte : spare++;
  }
  return characters;
}();

constexpr auto byte_of_character = [] {
  std::array<int, 256 + 68> bytes{};
  bytes.fill(-1);
  for (int byte = 0; byte < 256; ++byte) bytes[character_of_byte[byte]] = byte;
  return bytes;
}();

}  // namespace

std::string spell_byte_level(std::string_view bytes) {
  std::string spelling;
  for (const unsigned char byte : bytes) {
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto length = utf8proc_encode_char(character_of_byte[byte], encoded.data());
    spelling.append(reinterpret_cast<const char*>(encoded.data()), length);
  }
  return spelling;
}

std::optional<std::string> read_byte_level(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    utf8proc_int32_t character = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(spelling.data()),
                                         std::ssize(spelling), &character);
    if (length < 0 || character >= std::ssize(byte_of_character) ||
        byte_of_character[character] < 0) {
      return std::nullopt;
    }
    bytes += static_cast<char>(byte_of_character[character]);
    spelling.remove_prefix(length);
  }
  return bytes;
}

std::string spell_byte_token(unsigned char byte) { return fmt::format("<0x{:02X}>", byte); }

std::optional<char> read_byte_token(std::string_view spelling) {
  if (spelling.size() != 6 || !spelling.starts_with("<0x") || !spelling.ends_with('>')) return {};
  unsigned char byte = 0;
  if (std::from_chars(&spelling[3], &spelling[5], byte, 16).ptr != &spelling[5]) return {};
  return static_cast<char>(byte);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result += text;
  return result;
}

}  // namespace sluice
