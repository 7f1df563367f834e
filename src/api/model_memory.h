#pragma once

#include "api/memory_kind.h"
#include "api/model_files.h"
#include "retrieval/segments.h"

namespace sluice {

// Gives a model the method that its options name, with the weights that were trained for it.
class ModelMemory {
 public:
  ModelMemory(ModelFiles& files, const ModelOptions& options) : files_(files), options_(options) {}

  // Fails if the method's weights are missing. It reads only their headers.
  Graph applied_to(Graph graph);

  // For that graph: the model's weights and the method's.
  std::unique_ptr<WeightSource> weights(const Graph& graph);

  // Null for another method. Its weights are read by weights().
  const SegmentMemory* segments() const { return segments_ ? &*segments_ : nullptr; }

  std::optional<plan::SegmentSizes> segment_sizes() const {
    return segments_ ? std::optional(segments_->sizes()) : std::nullopt;
  }

 private:
  Config open_checkpoint(std::string_view sign);
  void check_weights(std::vector<Weight> weights);
  [[noreturn]] void fail_without_weights() const;

  ModelFiles& files_;
  ModelOptions options_;
  std::unique_ptr<Repository> repository_;
  Tensors tensors_;
  Graph added_;  // only its weights
  std::optional<SegmentMemory> segments_;
};

}  // namespace sluice
