#include "formats/hub/names.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace sluice::hub {
namespace {

bool is_hex(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace

bool is_repository_id(std::string_view id) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-/";
  // "--" stands for the slash in the cache, so two ids would share a folder.
  return std::ranges::count(id, '/') == 1 && is_file_name(id) && id.find("--") == id.npos &&
         ascii_lower(id).find_first_not_of(allowed) == std::string::npos;
}

bool is_commit(std::string_view text) { return is_hex(text, sha1_digits); }

bool is_etag(std::string_view text) {
  return is_hex(text, sha1_digits) || is_hex(text, sha256_digits);
}

bool is_file_name(std::string_view file) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (file.empty() || std::ranges::any_of(file, is_control)) return false;
  const std::filesystem::path path(file);
  return path.is_relative() && std::none_of(path.begin(), path.end(), [](const auto& part) {
           return part.empty() || part == "." || part == "..";
         });
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string_view trim(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::optional<uint64_t> parse_count(std::string_view text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0) return std::nullopt;
  return count;
}

}  // namespace sluice::hub
