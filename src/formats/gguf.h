#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/repository.h"
#include "formats/stored_tensor.h"

namespace sluice {

constexpr size_t max_gguf_header_bytes = size_t{256} << 20;

// The header of one GGUF file. A getter returns nothing for an absent key, and fails for a key of
// another type. Views last as long as the header.
class GgufHeader {
 public:
  GgufHeader(Repository& repository, std::string file);

  const std::string& file() const { return file_; }
  const std::vector<StoredTensor>& tensors() const { return tensors_; }
  std::vector<std::string> keys() const;

  std::optional<int64_t> integer(std::string_view key) const;  // also a boolean, as 0 or 1
  std::optional<double> number(std::string_view key) const;
  std::optional<std::string_view> string(std::string_view key) const;

  // Arrays are empty when absent. A single value counts as an array of one.
  std::vector<double> numbers(std::string_view key) const;
  std::vector<std::string_view> strings(std::string_view key) const;

 private:
  class Parser;
  struct Entry {
    uint32_t type;
    uint64_t count;
    size_t offset;
  };

  std::string file_;
  std::string bytes_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<StoredTensor> tensors_;
};

}  // namespace sluice
