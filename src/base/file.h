#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ios>
#include <span>
#include <string>

namespace sluice {

// A regular file that is open for reading. Reads may come from several threads at once.
// Weights are read, not mapped: they are repacked anyway, and a mapped file that shrinks or sits
// on a failing disk ends the process with a signal.
class File {
 public:
  explicit File(std::filesystem::path path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  uint64_t size() const { return size_; }
  void read(uint64_t offset, std::span<std::byte> into) const;
  std::string read(uint64_t offset, size_t length) const;

  // Asks the system to forget its copy, so that the next read goes to the disk.
  void evict() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  uint64_t size_ = 0;
};

// The whole of a file or pipe, which may hold at most `limit` bytes.
std::string read_file(const std::filesystem::path& path, size_t limit);

void write_file(const std::filesystem::path& path, std::string_view text,
                std::ios::openmode mode = std::ios::trunc);
// The same for what may hold a user's text, so that only its owner can read it.
void write_private_file(const std::filesystem::path& path, std::string_view text,
                        std::ios::openmode mode = std::ios::trunc);

}  // namespace sluice
