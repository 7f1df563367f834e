#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace sluice {

// Where an index's files came from: the folders and the links that the user named, and the drives
// mounted within those folders. They tell a file that was deleted from one whose drive is
// unplugged.
class SourceFolders {
 public:
  // Whether the index has files under a folder, and none of them is there.
  using LacksItsFiles = std::function<bool(const std::filesystem::path& folder)>;

  // `stored` is from text(). What cannot be read of it counts as unknown.
  SourceFolders(std::string_view stored, LacksItsFiles lacks_its_files);

  // These note a folder, unless it is absent: a named one, and the mount points above a file in it.
  void add(const std::filesystem::path& folder);
  void add_mounts_above(const std::filesystem::path& file, const std::filesystem::path& folder);

  // That of a named file, which says nothing of its subfolders.
  void add_parent_of(const std::filesystem::path& file);
  // So that no folder above it answers for its files later.
  void add_absent(const std::filesystem::path& folder) { inodes_.try_emplace(folder, UINT64_MAX); }
  void add_link(const std::filesystem::path& link) { inodes_[link] = 0; }
  bool has_link(const std::filesystem::path& link) const {
    return inodes_.contains(link) && inodes_.at(link) == 0;
  }

  // For a file that is not there: its folder, if that is absent too.
  std::optional<std::filesystem::path> absent_folder_of(const std::filesystem::path& file) const;

  std::string text() const;

 private:
  bool is_present(const std::filesystem::path& folder) const;

  std::map<std::filesystem::path, uint64_t> inodes_;
  LacksItsFiles lacks_its_files_;
  std::filesystem::path last_checked_;  // for mount points
};

}  // namespace sluice
