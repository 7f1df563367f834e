#pragma once

#include "api/accelerator.h"
#include "api/model_memory.h"
#include "api/offload.h"
#include "api/sizing.h"
#include "api/watched_weights.h"
#include "base/digest.h"
#include "engine/prefill.h"
#include "eval/subject.h"

namespace sluice {

class Team;

// The model is an encoder, which writes no text.
class IsEncoder : public Error {
 public:
  using Error::Error;
};

// A graph that is known to fit, and its executor. The weights are downloaded and loaded only when
// the executor is first wanted, so that other mistakes are reported before that wait.
class SizedModel {
 public:
  SizedModel(ModelFiles& files, const ModelOptions& options, size_t sequences = 1,
             Team* team = nullptr);
  SizedModel(ModelFiles& files, const ModelOptions& options, const std::optional<Sharing>& sharing,
             uint64_t draft_bytes = 0, Team* team = nullptr);
  SizedModel(const SizedModel&) = delete;
  SizedModel& operator=(const SizedModel&) = delete;
  ~SizedModel() = default;

  const Graph& graph() const { return graph_; }
  const Sizing& sizing() const { return sizing_; }
  const std::optional<Accelerator>& accelerator() const { return accelerator_; }
  const Host& host() const { return host_; }
  const std::optional<Offload>& offload() const { return offload_; }
  bool is_split() const { return team_ != nullptr; }
  const SegmentMemory* segments() const { return memory_.segments(); }

  // Before it is loaded.
  void set_profile(Profile* profile) { sizing_.executor.profile = profile; }
  void set_pool(ThreadPool& pool) { sizing_.executor.pool = &pool; }

  // The first call may ask for a digest of all that the cache's bits depend on.
  Subject load(Digest* fingerprint = nullptr);

  // How a prompt is to be read, where `options` may overrule the model's.
  Prefill prefill(const AnswerOptions& options = {}) const;

  // Fails if the tokenizer has made an id that the model has no row for.
  void check_tokens(std::span<const Token> tokens) const;

 private:
  struct Unsized {};
  SizedModel(ModelFiles& files, const ModelOptions& options, Team* team, Unsized);

  Room room(uint64_t draft_bytes);
  void finish_sizing(const ModelOptions& options, size_t sequences);
  std::unique_ptr<Executor> make_executor(const WeightSource& weights, const WeightSource& hashed);

  ModelOptions settled(const ModelOptions& options) const {
    return accelerator_ ? accelerator_->options() : options;
  }

  ModelFiles& files_;
  Team* team_;
  Host host_;
  std::optional<Offload> offload_;
  std::optional<Accelerator> accelerator_;
  ModelMemory memory_;
  Graph graph_;
  Sizing sizing_;
  std::string prefill_;
  WatchedWeights::Report on_load_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace sluice
