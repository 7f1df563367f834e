#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Ids, commits, etags and file names become paths in the cache, so each is checked on arrival.
namespace sluice::hub {

constexpr size_t sha1_digits = 40;
constexpr size_t sha256_digits = 64;

bool is_repository_id(std::string_view id);
bool is_commit(std::string_view text);
bool is_etag(std::string_view text);

// Whether `file` is a printable relative name that stays inside the folder it is joined to.
bool is_file_name(std::string_view file);

std::string ascii_lower(std::string_view text);
std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");

// Nothing unless the whole text is a decimal count that a file offset can hold.
std::optional<uint64_t> parse_count(std::string_view text);

}  // namespace sluice::hub
