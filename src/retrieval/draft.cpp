#include "retrieval/draft.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <cstring>

#include "base/error.h"

namespace sluice {

Draft::Draft(const std::filesystem::path& file, const std::function<void()>& on_wait)
    : file_(std::filesystem::weakly_canonical(file)),
      path_(file_.parent_path() / ("." + file_.filename().string() + ".draft")) {
  // Whoever held the lock before has renamed or removed the file that it was on.
  for (struct stat held = {}; held.st_nlink == 0;) {
    lock_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (lock_.get() < 0) fail_to_write();
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) on_wait();
    struct stat named = {};
    if (flock(lock_.get(), LOCK_EX) != 0 || fstat(lock_.get(), &held) != 0) fail_to_write();
    if (stat(path_.c_str(), &named) != 0 || named.st_ino != held.st_ino) held = {};
  }
  // A process that was killed may have left one.
  temporary_.emplace(path_);
  if (ftruncate(lock_.get(), 0) != 0) fail_to_write();
  fchmod(lock_.get(), 0600);
}

void Draft::fail_to_write() const {
  fail("Cannot write {}: {}.", file_.string(), std::strerror(errno));
}

void Draft::copy_original() const {
  // copy_file() would bring the original's permissions along.
  const Descriptor original(open(file_.c_str(), O_RDONLY | O_CLOEXEC));
  for (ssize_t count = 1; count > 0;) {
    count = sendfile(lock_.get(), original.get(), nullptr, size_t{16} << 20);
    if (count < 0) fail_to_write();
  }
}

void Draft::publish() {
  if (fsync(lock_.get()) != 0 || !temporary_->keep_as(file_)) fail_to_write();
}

}  // namespace sluice
