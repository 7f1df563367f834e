#pragma once

#include "api/sized_model.h"
#include "engine/draft_reader.h"

namespace sluice {

// The small model of --draft. It may take a third of the memory limit, which bounds its context.
class DraftModel {
 public:
  DraftModel(const std::string& name, const ModelOptions& options);

  uint64_t bytes() const { return bytes_; }

  // Fails unless its tokens are those of the target.
  void check_against(const Tokenizer& theirs, const std::string& target);

  // The two models take turns, so they work on one pool of threads.
  DraftReader& load(const Graph& target, ThreadPool& pool);

 private:
  ModelFiles files_;
  Graph graph_;
  Sizing sizing_{};
  uint64_t bytes_ = 0;
  std::unique_ptr<Executor> executor_;
  std::optional<DraftReader> reader_;
};

}  // namespace sluice
