#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sluice/error.h"
#include "sluice/options.h"

namespace sluice {

/// A language model. Bad input throws sluice::Error. One thread may use it at a time.
class SLUICE_API Model {
 public:
  /// `name` is a Hub name (`org/name`, or `org/name:Q4_K_M`), a folder or a `.gguf` file.
  /// Downloads what is missing and loads it.
  explicit Model(const std::string& name, const ModelOptions& options = {});
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// Continues raw text.
  Answer generate(std::string_view prompt, const AnswerOptions& options = {});

  /// Answers the last message. A conversation that extends the last one is not read again.
  Answer chat(const std::vector<Message>& messages, const AnswerOptions& options = {});

  /// The most tokens that a prompt and its answer may have together.
  size_t context() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace sluice
