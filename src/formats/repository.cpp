#include "formats/repository.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

class LocalRepository final : public Repository {
 public:
  explicit LocalRepository(const fs::path& path) : name_(path.string()), folder_(path) {
    if (!fs::is_directory(path)) {
      folder_ = path.parent_path();
      gguf_file_ = path.filename().string();
    }
  }

  std::string name() const override { return name_; }
  std::optional<std::string> gguf_file() override { return gguf_file_; }
  bool has(const std::string& file) override { return fs::exists(path(file)); }
  uint64_t size(const std::string& file) override { return File(path(file)).size(); }
  std::string read(const std::string& file, uint64_t offset, size_t length) override {
    return File(path(file)).read(offset, length);
  }
  fs::path path(const std::string& file) override { return folder_ / file; }
  void fetch(std::span<const std::string>) override {}

 private:
  std::string name_;
  fs::path folder_;
  std::optional<std::string> gguf_file_;
};

}  // namespace

std::unique_ptr<Repository> open_local(const fs::path& path) {
  return std::make_unique<LocalRepository>(path);
}

void fail_missing(const Repository& repository, std::string_view what, std::string_view advice) {
  if (const auto outage = repository.outage()) {
    fail("The download of {} is incomplete: {} is not in the cache. {}", repository.name(), what,
         *outage);
  }
  fail("{} has no {}. {}", repository.name(), what, advice);
}

}  // namespace sluice
