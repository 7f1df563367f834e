#pragma once

#include "api/host.h"
#include "api/model_files.h"
#include "api/sizing.h"
#include "base/digest.h"
#include "parallel/world.h"

namespace sluice {

// The processes of one `mpirun`. Rank 0 runs the command, and the others follow it.
class Team {
 public:
  // Gives `options` this rank's part of its machine. `program` must be the same on every rank.
  Team(const parallel::Launch& launch, std::string program, ModelOptions& options,
       const parallel::LossReporter& report);

  size_t ranks() const { return world_->count(); }
  bool leads() const { return world_->own() == 0; }

  // Until rank 0 has finished.
  void follow(const std::string& model);

  // The rest is for rank 0. This fails, naming it, if a rank has another model or other settings.
  Room::OfRanks agree(ModelFiles& files, const Graph& graph, const Host& host);

  // `fingerprint` gets what the others' shares add to that of `hashed`.
  std::unique_ptr<Executor> load(const Graph& graph, const Host& host, const WeightSource& weights,
                                 const WeightSource& hashed, ExecutorSettings settings,
                                 Digest* fingerprint);

  // Of each rank.
  std::vector<uint64_t> peak_resident_bytes();

  void finish();

 private:
  class Follower;

  Json description(ModelFiles& files, const Graph& graph, const Host& host) const;

  // Fails if an answer is an error, or has other facts than ours.
  std::vector<Json> compare_answers(const Json& own);

  parallel::Launch launch_;
  std::string program_;
  ModelOptions options_;
  std::unique_ptr<parallel::World> world_;
};

}  // namespace sluice
