#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace sluice {

// The folders that an index's files came from: those that the user named, and the drives mounted
// within them. They tell a file that was deleted from one whose drive is unplugged.
class SourceFolders {
 public:
  // From text(). What cannot be read counts as unknown.
  explicit SourceFolders(std::string_view stored = "");

  // These note a folder, unless it is absent: a named one, and the mount points above a file in it.
  void add(const std::filesystem::path& folder);
  void add_mounts_above(const std::filesystem::path& file, const std::filesystem::path& folder);

  // For a file that is not there: its folder, if that is absent too.
  std::optional<std::filesystem::path> absent_folder_of(const std::filesystem::path& file) const;

  std::string text() const;

 private:
  bool is_present(const std::filesystem::path& folder) const;

  std::map<std::filesystem::path, uint64_t> inodes_;
  std::filesystem::path last_checked_;  // for mount points
};

}  // namespace sluice
