#include "retrieval/source_folders.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <charconv>

#include "base/strings.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

std::optional<struct stat> folder_status(const fs::path& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? std::optional(status)
                                                                     : std::nullopt;
}

}  // namespace

SourceFolders::SourceFolders(std::string_view stored, LacksItsFiles lacks_its_files)
    : lacks_its_files_(std::move(lacks_its_files)) {
  while (const std::optional<std::string> entry = take_until(stored, {"\0", 1})) {
    uint64_t inode = 0;
    const char* end = entry->data() + entry->size();
    const auto [rest, error] = std::from_chars(entry->data(), end, inode);
    if (error == std::errc()) inodes_[std::string(rest, end)] = inode;
  }
}

std::string SourceFolders::text() const {
  std::string text;
  for (const auto& [folder, inode] : inodes_)
    text += fmt::format("{}{}{}", inode, folder.string(), '\0');
  return text;
}

// An unplugged drive may leave its mount point behind, as a folder with another inode.
bool SourceFolders::is_present(const fs::path& folder) const {
  const std::optional<struct stat> status = folder_status(folder);
  const auto known = inodes_.find(folder);
  return status && ((known != inodes_.end() && known->second == status->st_ino) ||
                    !lacks_its_files_(folder.filename() == "." ? folder.parent_path() : folder));
}

void SourceFolders::add(const fs::path& folder) {
  const std::optional<struct stat> status = folder_status(folder);
  if (status && is_present(folder)) inodes_[folder] = status->st_ino;
}

void SourceFolders::add_parent_of(const fs::path& file) {
  if (!inodes_.contains(file.parent_path())) add(file.parent_path() / ".");
}

void SourceFolders::add_mounts_above(const fs::path& file, const fs::path& folder) {
  if (file.parent_path() == last_checked_) return;
  last_checked_ = file.parent_path();
  for (fs::path inner = last_checked_; inner != folder && inner.has_relative_path();
       inner = inner.parent_path()) {
    const auto ours = folder_status(inner);
    const auto outer = folder_status(inner.parent_path());
    if (ours && outer && ours->st_dev != outer->st_dev) add(inner);
  }
}

std::optional<fs::path> SourceFolders::absent_folder_of(const fs::path& file) const {
  fs::path folder = file.parent_path();
  if (inodes_.contains(folder / "."))
    return is_present(folder / ".") ? std::nullopt : std::optional(folder);
  while (!inodes_.contains(folder) && folder.has_relative_path()) folder = folder.parent_path();
  if (!inodes_.contains(folder)) {
    for (folder = file.parent_path();
         folder.has_relative_path() && !folder_status(folder.parent_path());)
      folder = folder.parent_path();
  }
  return is_present(folder) ? std::nullopt : std::optional(folder);
}

}  // namespace sluice
