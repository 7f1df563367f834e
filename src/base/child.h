#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sluice {

// Runs a program from PATH in `folder`, with no shell and no input, and its output in `log`.
// Returns its status as waitpid() gives it, or nothing if it cannot be started.
std::optional<int> run_child(const std::vector<std::string>& words,
                             const std::filesystem::path& folder, const std::filesystem::path& log);

}  // namespace sluice
