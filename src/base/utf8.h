#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sluice {

constexpr size_t max_document_bytes = size_t{256} << 20;

bool is_utf8(std::string_view bytes);

// Without a byte-order mark and with LF for CRLF. Fails, with the name, unless they are UTF-8.
std::string plain_text(const std::string& bytes, std::string_view name);

// The same of a file. "-" is standard input.
std::string read_document(const std::filesystem::path& path);

// The last place up to `at` where the text can be cut.
size_t character_start(std::string_view text, size_t at);

// Removes it from the front of a text that is not empty. A byte that is not UTF-8 gives U+FFFD.
char32_t take_character(std::string_view& text);
// With U+FFFD for each byte that is not UTF-8.
std::string whole_characters(std::string_view bytes);

// With an escape such as \u202e for each character that would command a terminal or turn the text
// around. Unless `keeps_lines`, also for each new line and tab.
std::string printable(std::string_view text, bool keeps_lines = false);

void append_character(std::string& text, char32_t code);

}  // namespace sluice
