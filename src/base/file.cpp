#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>

#include "base/descriptor.h"
#include "base/error.h"

namespace sluice {
namespace {

[[noreturn]] void fail_to_read(const std::filesystem::path& path) {
  fail("Cannot read {}: {}.", path.string(), std::strerror(errno));
}

}  // namespace

File::File(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_to_read(path_);
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail("{} is not a regular file.", path_.string());
  }
  size_ = status.st_size;
}

File::~File() { close(descriptor_); }

void File::read(uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t count = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0) fail_to_read(path_);
    if (count == 0) fail("{} shrank while it was being read. Run again.", path_.string());
    into = into.subspan(count);
    offset += count;
  }
}

std::string File::read(uint64_t offset, size_t length) const {
  std::string bytes(length, '\0');
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void File::evict() const {
  fdatasync(descriptor_);
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
}

std::string read_file(const std::filesystem::path& path, size_t limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream) fail_to_read(path);
  std::string bytes;
  std::array<char, 1 << 16> piece{};
  while (const size_t count = std::fread(piece.data(), 1, piece.size(), stream.get())) {
    if (bytes.size() + count > limit) {
      fail("{} is larger than the limit of {}.", path.string(), human_bytes(limit));
    }
    bytes.append(piece.data(), count);
  }
  if (std::ferror(stream.get())) fail_to_read(path);
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view text, std::ios::openmode mode) {
  if (!(std::ofstream(path, std::ios::binary | mode) << text << std::flush))
    fail("Cannot write {}: {}.", path.string(), std::strerror(errno));
}

void write_private_file(const std::filesystem::path& path, std::string_view text,
                        std::ios::openmode mode) {
  // A terminal or a pipe is left as it is.
  if (std::error_code ignored; !std::filesystem::is_other(path, ignored)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    fchmod(file.get(), 0600);
  }
  write_file(path, text, mode);
}

}  // namespace sluice
