#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

// The files of one model, in a folder or on the Hub. Headers can be read before weights are
// downloaded, so a model that cannot run is refused early by the code that would have loaded it.
// File names are relative and use "/".
class Repository {
 public:
  virtual ~Repository() = default;

  // The model as the user named it.
  virtual std::string name() const = 0;

  // The model's GGUF file (the first, if it is split), or nothing for a safetensors folder.
  virtual std::optional<std::string> gguf_file() = 0;

  virtual bool has(const std::string& file) = 0;
  virtual uint64_t size(const std::string& file) = 0;

  // A range that lies inside the file, without downloading the rest.
  virtual std::string read(const std::string& file, uint64_t offset, size_t length) = 0;

  // Where the file is on this machine, downloading it if it is not here yet.
  virtual std::filesystem::path path(const std::string& file) = 0;

  // Why has() may have missed a file that exists: the network is out of reach.
  virtual std::optional<std::string> outage() const { return std::nullopt; }

  // Brings several large files here: checks the free disk and announces their size first.
  virtual void fetch(std::span<const std::string> files) = 0;
};

// Reports that has() found no `what`.
[[noreturn]] void fail_missing(const Repository& repository, std::string_view what,
                               std::string_view advice);

// A model folder, or a GGUF file with the folder that it lies in.
std::unique_ptr<Repository> open_local(const std::filesystem::path& path);

}  // namespace sluice
