#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "formats/repository.h"

namespace sluice {

// Either callback may be empty. One that throws ends the download, which can be resumed.
struct HubOptions {
  bool refresh = false;  // ask the Hub for the newest commit even if the model is cached
  std::function<void(std::string_view)> note;
  std::function<void(std::string_view file, uint64_t done, uint64_t total)> progress;
};

// `model` is a folder or a file that exists, or else a Hub name: `org/name`, or `org/name:TAG`
// where TAG is a GGUF file's quantization (Q4_K_M) or its whole name.
std::unique_ptr<Repository> open_repository(const std::string& model, HubOptions options = {});

}  // namespace sluice
