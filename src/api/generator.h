#pragma once

#include "api/answering.h"
#include "api/draft_model.h"
#include "api/methods.h"
#include "base/thread_pool.h"

namespace sluice {

// A model with all that it needs to generate.
class Generator {
 public:
  // Without `sharing`, it is sized for one request at a time.
  Generator(const std::string& name, const ModelOptions& options,
            const std::optional<Sharing>& sharing = std::nullopt, Team* team = nullptr);

  Prompter& prompter() { return prompter_; }
  Methods& methods() { return methods_; }
  const Sizing& sizing() const { return model_.sizing(); }
  size_t context() const { return sizing().context; }
  const Graph& graph() const { return model_.graph(); }

  // Downloads and loads the weights, the first time.
  Engine& load();

  // With the encoders that the approach needs.
  Engine& load(const Approach& approach);

  // Before it is loaded. The profile then holds the last answer.
  void set_profile(Profile* profile);

  Answer answer(Approach approach, const AnswerOptions& options, const Watcher& watcher = {});

 private:
  ModelFiles files_;
  std::optional<ThreadPool> shared_pool_;
  std::unique_ptr<DraftModel> draft_;
  SizedModel model_;
  Prompter prompter_;
  Methods methods_;
  std::optional<Sharing> sharing_;
  bool speculates_;
  std::optional<DiskCache::Settings> disk_settings_;
  std::optional<DiskCache> disk_;
  std::optional<Engine> engine_;
};

}  // namespace sluice
