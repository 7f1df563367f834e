#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string_view>

#include "base/scratch_folder.h"
#include "sluice/error.h"

namespace sluice {

// A path under tests/data.
std::filesystem::path test_data(std::string_view name);

class TemporaryFolder : public ScratchFolder {
 public:
  std::filesystem::path write(std::string_view name, std::string_view bytes) const;
};

// Matches a function that reports bad input with these words.
inline auto fails_with(std::string_view words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(std::string(words)));
}

}  // namespace sluice
