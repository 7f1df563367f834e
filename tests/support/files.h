#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string_view>

#include "sluice/error.h"

namespace sluice {

// A path under tests/data.
std::filesystem::path test_data(std::string_view name);

// An empty folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

// Matches a function that reports bad input with these words.
inline auto fails_with(std::string_view words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(std::string(words)));
}

}  // namespace sluice
