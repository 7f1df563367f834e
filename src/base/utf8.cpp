#include "base/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"

namespace sluice {

bool is_utf8(std::string_view bytes) {
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                            static_cast<utf8proc_ssize_t>(bytes.size()), nullptr, 0,
                            UTF8PROC_STABLE) >= 0;
}

std::string plain_text(const std::string& bytes, std::string_view name) {
  if (!is_utf8(bytes)) fail("{} is not UTF-8 text. Save it as UTF-8.", name);
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r' || bytes[i + 1] != '\n') text += bytes[i];
  }
  return text;
}

std::string read_document(const std::filesystem::path& path) {
  const bool piped = path == "-";
  return plain_text(read_file(piped ? "/dev/stdin" : path, max_document_bytes),
                    piped ? "Standard input" : path.string());
}

size_t character_start(std::string_view text, size_t at) {
  for (size_t steps = 0; steps < 3 && at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80;
       ++steps)
    --at;
  return std::min(at, text.size());
}

char32_t take_character(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : U'\uFFFD';
}

std::string whole_characters(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) append_character(text, take_character(bytes));
  return text;
}

std::string printable(std::string_view text, bool keeps_lines) {
  std::string shown;
  while (!text.empty()) {
    const char32_t code = take_character(text);
    const bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (keeps_lines && code == '\r') continue;
    if (reorders || (is_control && !(keeps_lines && (code == '\n' || code == '\t')))) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      append_character(shown, code);
    }
  }
  return shown;
}

void append_character(std::string& text, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(),
              bytes.begin() + utf8proc_encode_char(static_cast<int32_t>(code), bytes.data()));
}

}  // namespace sluice
