#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "base/descriptor.h"
#include "base/temporary.h"

namespace sluice {

// The next version of a file, which takes its place in one step or not at all. A file has one draft
// at a time, and readers never see it. Only its owner can read it.
class Draft {
 public:
  // Waits for any other draft of the file to end, after calling `on_wait`.
  Draft(const std::filesystem::path& file, const std::function<void()>& on_wait);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() = default;

  // It is empty at first.
  const std::filesystem::path& path() const { return path_; }
  void copy_original() const;
  void publish();

 private:
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path file_;
  std::filesystem::path path_;
  Descriptor lock_;
  std::optional<Temporary> temporary_;  // destroyed first, while the lock is still held
};

}  // namespace sluice
