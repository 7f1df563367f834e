#pragma once

#include <cerrno>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "formats/hub/client.h"

namespace sluice::hub {

// One repository's part of the cache, laid out as Python's huggingface_hub does it:
//   models--org--name/blobs/ETAG              the bytes
//   models--org--name/snapshots/COMMIT/FILE   a relative link to them
//   models--org--name/.no_exist/COMMIT/FILE   empty; the commit has no such file
//   models--org--name/refs/main               a commit
//   .locks/models--org--name/ETAG.lock
// Every change is one atomic step, so readers take no lock.
class Cache {
 public:
  Cache(const std::filesystem::path& root, const std::string& id);

  std::optional<std::string> main_commit() const;
  void set_main_commit(const std::string& commit) const;

  // Those with a snapshot, the last changed first.
  std::vector<std::string> commits() const;
  std::vector<std::string> files(const std::string& commit) const;

  std::filesystem::path path(const std::string& commit, const std::string& file) const;
  bool has(const std::string& commit, const std::string& file) const;
  bool known_absent(const std::string& commit, const std::string& file) const;
  void mark_absent(const std::string& commit, const std::string& file) const;

  std::filesystem::path blob(const RemoteFile& file) const;
  std::filesystem::path partial_blob(const RemoteFile& file) const;
  std::filesystem::path lock(const RemoteFile& file) const;
  bool has_blob(const RemoteFile& file) const;
  void link(const RemoteFile& file) const;

  // The bytes that a download would add to the disk.
  uint64_t missing_bytes(const RemoteFile& file) const;
  void require_space(uint64_t bytes) const;

 private:
  std::filesystem::path marker(const std::string& commit, const std::string& file) const;

  std::filesystem::path folder_;
  std::filesystem::path locks_;
};

void create_folders(const std::filesystem::path& folder);

// Reports `error`, which is errno by default.
[[noreturn]] void fail_to_write(const std::filesystem::path& path,
                                std::error_code error = {errno, std::generic_category()});

}  // namespace sluice::hub
