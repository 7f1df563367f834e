#include "formats/hub/download.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "formats/hub/names.h"

namespace sluice::hub {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t rehash_piece_bytes = 1 << 20;

// A file that is open for appending, and is created if need be.
class Descriptor {
 public:
  explicit Descriptor(const fs::path& path) {
    create_folders(path.parent_path());
    number_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (number_ < 0) fail_to_write(path);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

// Python locks with flock too. The lock ends with the descriptor, however the process ends.
std::unique_ptr<Descriptor> take_lock(const fs::path& path, const std::function<void()>& on_wait) {
  while (true) {
    auto lock = std::make_unique<Descriptor>(path);
    if (flock(lock->number(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) on_wait();
      while (flock(lock->number(), LOCK_EX) != 0) {
        if (errno != EINTR) fail_to_write(path);
      }
    }
    // Some versions of Python's filelock delete the file as they release it.
    struct stat status = {};
    if (fstat(lock->number(), &status) != 0) fail_to_write(path);
    if (status.st_nlink > 0) return lock;
  }
}

// A blob under its temporary name, with the running checksum of the bytes in it.
class PartialBlob {
 public:
  PartialBlob(fs::path path, const RemoteFile& file)
      : path_(std::move(path)), file_(file), descriptor_(path_) {
    start_checksum();
    const File kept(path_);
    while (size_ < kept.size()) {
      add(kept.read(size_, std::min(rehash_piece_bytes, kept.size() - size_)));
    }
    if (size_ > file.size) clear();
  }

  uint64_t size() const { return size_; }

  void clear() {
    if (ftruncate(descriptor_.number(), 0) != 0) fail_to_write(path_);
    size_ = 0;
    start_checksum();
  }

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_.number(), bytes.data(), bytes.size());
      if (count < 0) fail_to_write(path_);
      add(bytes.substr(0, count));
      bytes.remove_prefix(count);
    }
  }

  // Ends the checksum: only clear() or a rename may follow.
  bool matches_etag() {
    std::vector<unsigned char> sum(file_.etag.size() / 2);
    check(EVP_DigestFinal_ex(checksum_.get(), sum.data(), nullptr));
    return fmt::format("{:02x}", fmt::join(sum, "")) == file_.etag;
  }

  void rename(const fs::path& to) {
    // Nothing checks a named blob again, so its bytes must be on the disk first.
    if (fsync(descriptor_.number()) != 0) fail_to_write(path_);
    if (std::rename(path_.c_str(), to.c_str()) != 0) fail_to_write(to);
  }

 private:
  static void check(int result) {
    if (result != 1) fail("OpenSSL cannot compute a checksum. Check its configuration.");
  }

  void start_checksum() {
    const bool git_blob = file_.etag.size() == sha1_digits;
    check(checksum_ &&
          EVP_DigestInit_ex(checksum_.get(), git_blob ? EVP_sha1() : EVP_sha256(), nullptr));
    if (!git_blob) return;
    const std::string prefix = fmt::format("blob {}{}", file_.size, '\0');
    check(EVP_DigestUpdate(checksum_.get(), prefix.data(), prefix.size()));
  }

  void add(std::string_view bytes) {
    check(EVP_DigestUpdate(checksum_.get(), bytes.data(), bytes.size()));
    size_ += bytes.size();
  }

  fs::path path_;
  const RemoteFile& file_;
  Descriptor descriptor_;
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> checksum_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  uint64_t size_ = 0;
};

void download_blob(Client& client, const Cache& cache, const RemoteFile& file,
                   const HubOptions& options) {
  PartialBlob blob(cache.partial_blob(file), file);
  while (true) {
    const bool inherited = blob.size() > 0;
    options.progress(file.name, blob.size(), file.size);
    client.download(file, blob.size(), [&](uint64_t offset, std::string_view bytes) {
      if (offset < blob.size()) blob.clear();
      blob.append(bytes);
      options.progress(file.name, blob.size(), file.size);
    });
    if (blob.matches_etag()) return blob.rename(cache.blob(file));
    blob.clear();
    if (!inherited) {
      fail("{} arrived damaged: its checksum is not {}. Run again, and check any proxy or mirror.",
           file.name, file.etag);
    }
    options.note(fmt::format("The kept part of {} was damaged. Starting again.", file.name));
  }
}

}  // namespace

void download(Client& client, const Cache& cache, const RemoteFile& file,
              const HubOptions& options) {
  const auto lock = take_lock(cache.lock(file), [&] {
    options.note(fmt::format("Waiting for another download of {}.", file.name));
  });
  if (!cache.has_blob(file)) download_blob(client, cache, file, options);
  cache.link(file);
}

}  // namespace sluice::hub
