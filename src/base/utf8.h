#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sluice {

constexpr size_t max_document_bytes = size_t{256} << 20;

bool is_utf8(std::string_view bytes);

// A UTF-8 document, without a byte-order mark and with LF for CRLF. "-" is standard input.
std::string read_document(const std::filesystem::path& path);

}  // namespace sluice
