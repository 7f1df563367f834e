#include "formats/hub/cache.h"

#include <algorithm>
#include <fstream>
#include <random>

#include "base/error.h"
#include "formats/hub/names.h"

namespace sluice::hub {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Containers that share a cache may share process ids too.
fs::path temporary_in(const fs::path& folder) {
  return folder / fmt::format(".sluice-{:08x}.incomplete", std::random_device()());
}

void put_in_place(const fs::path& temporary, const fs::path& path, std::error_code error) {
  if (!error) fs::rename(temporary, path, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(temporary, ignored);
  fail_to_write(path, error);
}

}  // namespace

Cache::Cache(const fs::path& root, const std::string& id) {
  const size_t slash = id.find('/');
  const std::string name = fmt::format("models--{}--{}", id.substr(0, slash), id.substr(slash + 1));
  folder_ = root / name;
  locks_ = root / ".locks" / name;
}

std::optional<std::string> Cache::main_commit() const {
  std::string commit;
  std::ifstream(folder_ / "refs/main") >> commit;
  return is_commit(commit) ? std::optional(commit) : std::nullopt;
}

void Cache::set_main_commit(const std::string& commit) const {
  // To Python, a ref without its snapshot is a damaged cache.
  create_folders(folder_ / "snapshots" / commit);
  create_folders(folder_ / "refs");
  const fs::path temporary = temporary_in(folder_);
  std::ofstream stream(temporary);
  stream << commit << std::flush;
  put_in_place(temporary, folder_ / "refs/main", {stream ? 0 : errno, std::generic_category()});
}

std::vector<std::string> Cache::commits() const {
  std::vector<std::pair<fs::file_time_type, std::string>> dated;
  std::error_code error;
  for (fs::directory_iterator entry(folder_ / "snapshots", error), end; entry != end;
       entry.increment(error)) {
    dated.emplace_back(entry->last_write_time(error), entry->path().filename().string());
  }
  std::ranges::sort(dated, std::greater());
  std::vector<std::string> commits;
  for (const auto& [time, name] : dated) {
    if (is_commit(name)) commits.push_back(name);
  }
  return commits;
}

std::vector<std::string> Cache::files(const std::string& commit) const {
  const fs::path snapshot = folder_ / "snapshots" / commit;
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(snapshot, error), end; entry != end;
       entry.increment(error)) {
    if (is_file(*entry)) files.push_back(entry->path().lexically_relative(snapshot).string());
  }
  return files;
}

fs::path Cache::path(const std::string& commit, const std::string& file) const {
  if (!is_file_name(file)) {
    fail("The model names a file outside its own folder: {:?}. Use another copy of it.", file);
  }
  return folder_ / "snapshots" / commit / file;
}

bool Cache::has(const std::string& commit, const std::string& file) const {
  return is_file(path(commit, file));
}

fs::path Cache::marker(const std::string& commit, const std::string& file) const {
  invariant(is_file_name(file), "an unchecked name reached the cache");
  return folder_ / ".no_exist" / commit / file;
}

bool Cache::known_absent(const std::string& commit, const std::string& file) const {
  return is_file(marker(commit, file));
}

// A marker only saves a request, so a read-only cache does without.
void Cache::mark_absent(const std::string& commit, const std::string& file) const {
  std::error_code ignored;
  fs::create_directories(marker(commit, file).parent_path(), ignored);
  std::ofstream(marker(commit, file)).close();
}

fs::path Cache::blob(const RemoteFile& file) const { return folder_ / "blobs" / file.etag; }
fs::path Cache::partial_blob(const RemoteFile& file) const { return blob(file) += ".incomplete"; }
fs::path Cache::lock(const RemoteFile& file) const { return locks_ / (file.etag + ".lock"); }

bool Cache::has_blob(const RemoteFile& file) const {
  std::error_code error;
  return fs::file_size(blob(file), error) == file.size && !error;
}

void Cache::link(const RemoteFile& file) const {
  const fs::path name = path(file.commit, file.name);
  create_folders(name.parent_path());
  const fs::path temporary = temporary_in(folder_);
  std::error_code error;
  fs::create_symlink(blob(file).lexically_relative(name.parent_path()), temporary, error);
  put_in_place(temporary, name, error);
  fs::remove(marker(file.commit, file.name), error);
}

uint64_t Cache::missing_bytes(const RemoteFile& file) const {
  std::error_code error;
  const uint64_t kept = fs::file_size(partial_blob(file), error);
  return error || kept > file.size ? file.size : file.size - kept;
}

void Cache::require_space(uint64_t bytes) const {
  create_folders(folder_ / "blobs");
  std::error_code error;
  const fs::space_info space = fs::space(folder_ / "blobs", error);
  // Some network file systems report a capacity of 0.
  if (error || space.capacity == 0 || space.available >= bytes) return;
  fail(
      "The download needs {}, and the disk of {} has {} free. Make room, or set HF_HUB_CACHE to "
      "a folder on another disk.",
      human_bytes(bytes), folder_.parent_path().string(), human_bytes(space.available));
}

void create_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_to_write(folder, error);
}

void fail_to_write(const fs::path& path, std::error_code error) {
  const bool full = error.value() == ENOSPC || error.value() == EDQUOT;
  fail("Cannot write {}: {}. {}, or set HF_HUB_CACHE to another folder.", path.string(),
       error.message(), full ? "Make room and run again to resume" : "Make it writable");
}

}  // namespace sluice::hub
