#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace sluice::hub {

constexpr std::chrono::seconds default_stall_limit{30};
constexpr std::chrono::seconds max_stall_limit{3600};
constexpr size_t max_token_bytes = 16 << 10;

// What the environment says, in the variables that Python's huggingface_hub reads.
// libcurl reads the proxy variables itself.
struct Settings {
  std::string endpoint;  // without a final slash
  std::filesystem::path cache;
  std::string token;
  bool offline = false;
  std::string ca_file;
  std::string ca_folder;
  std::chrono::seconds stall_limit = default_stall_limit;
};

Settings read_settings();

}  // namespace sluice::hub
