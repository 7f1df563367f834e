#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "cli/commands.h"

namespace sluice::cli {

int serve(const Arguments& arguments) {
  server::Settings settings = arguments.server;
  std::vector<std::string>& keys = settings.access.api_keys;
  if (const char* variable = std::getenv("SLUICE_API_KEY"); variable && keys.empty()) {
    std::istringstream lines(variable);
    for (std::string line; std::getline(lines, line);) keys.push_back(line);
    if (keys.empty()) keys.emplace_back();
  }
  for (const std::string& key : keys) {
    if (key.empty() || std::ranges::any_of(key, [](uint8_t c) { return c <= ' ' || c > '~'; }))
      throw UsageError(
          "--api-key or SLUICE_API_KEY must be printable ASCII, not empty and with no space.");
  }
  for (const std::string& origin : settings.access.origins) {
    if (origin != "*" && origin.find("://") == std::string::npos)
      throw UsageError("--cors takes an origin such as http://localhost:3000, or '*'.");
  }
  for (const std::string& host : settings.access.hosts) {
    if (host.empty() || host.find_first_of("/*") != std::string::npos)
      throw UsageError("--allow-host takes one name, such as llm.example.com.");
  }
  server::serve(arguments.model, arguments.options, arguments.answer, settings, arguments.team);
  return 0;
}

}  // namespace sluice::cli
