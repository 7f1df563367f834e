#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace sluice {

// Keeps the order of keys, which chat templates print. Look-ups are linear: parse a vocabulary or
// any other object of many keys in some other way.
using Json = nlohmann::ordered_json;

constexpr size_t max_json_bytes = size_t{128} << 20;
constexpr int max_json_depth = 128;

// For text from a stranger, which could otherwise take minutes or gigabytes.
struct JsonLimits {
  size_t values = SIZE_MAX;
  size_t keys_an_object = SIZE_MAX;
};

// These take half a surrogate pair as U+FFFD. `name` says in an error where the text came from.
Json parse_json(std::string_view text, std::string_view name, JsonLimits limits = {});
// The same, but `admit` is first told about how many bytes the tree takes beside its text, and
// may throw.
Json parse_json(std::string_view text, std::string_view name, JsonLimits limits,
                const std::function<void(size_t bytes)>& admit);
Json read_json(const std::filesystem::path& path);

// Fails if `start`, the first bytes of a file, are those of a Git LFS pointer or a web page.
void refuse_placeholder(std::string_view start, std::string_view name);

}  // namespace sluice
