#pragma once

#include <filesystem>
#include <map>

#include "base/digest.h"
#include "eval/ruler/attempt.h"

namespace sluice::ruler {

// A file with a line for each attempt, written as soon as it is known, so that a run can resume.
// docs/commands.md has the format.
class Journal {
 public:
  // Makes the file if it is missing. Fails, and leaves it alone, if it is not a journal.
  explicit Journal(std::filesystem::path path);

  // `key` stands for the prompt and for all that the attempt depends on.
  const Attempt* find(Digest key) const;

  // `about` is for people who read the file.
  void add(Digest key, const Attempt& attempt, const std::string& about);

 private:
  void append(const std::string& text) const;

  std::filesystem::path path_;
  std::map<std::string, Attempt> attempts_;
};

}  // namespace sluice::ruler
