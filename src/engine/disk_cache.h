#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "runtime/executor.h"

namespace sluice {

// Blocks of the prefix cache in a folder, which processes and models may share. A file that is
// missing, cut short or damaged is only a miss. docs/server.md has the format.
class DiskCache {
 public:
  struct Settings {
    std::filesystem::path folder;
    uint64_t limit = 0;  // bytes, which the folder then keeps as its own. 0: the one that it has
    std::function<void(std::string_view)> note;
  };

  // One band of one block.
  struct Entry {
    Digest prefix;  // of the model, and of all tokens to the block's end
    size_t band;
    std::span<const Token> tokens;
  };

  // Makes the folder, or fails if it cannot be ours alone.
  static void prepare(const std::filesystem::path& folder);

  // `model` stands for everything that changes a page's bits.
  DiskCache(Settings settings, Digest model, size_t layers, PageStore& store);

  // For each whole block of `tokens`.
  std::vector<Digest> prefixes(std::span<const Token> tokens, Digest salt = {}) const;

  // The pages that can be sure to stay.
  size_t capacity() const;

  bool has(const Entry& entry) const;

  // False, with the pages in any state, if the file is no good. It is then a miss.
  bool load(const Entry& entry, std::span<const PageId> pages);

  // Writes the entry unless it is there. False if that failed.
  bool save(const Entry& entry, std::span<const PageId> pages);

  // Marks the entries as just used, the earlier ones last, and then keeps to the size limit.
  void refresh(std::span<const Entry> entries);

 private:
  std::filesystem::path path_of(const Entry& entry) const;
  void trim();

  Settings settings_;
  uint64_t limit_;
  Digest model_;
  PageStore& store_;
  std::vector<std::byte> page_;
  uint64_t bytes_ = 0;                           // at the last count, and written since
  std::set<std::filesystem::path> undeletable_;  // and damaged
  bool has_warned_ = false;
};

}  // namespace sluice
