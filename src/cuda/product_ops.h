#pragma once

#include "cuda/frame.h"
#include "cuda/weights.h"
#include "runtime/steps.h"

namespace sluice::cuda {

// Writes the launches of the ops that multiply by a matrix.
class ProductOps {
 public:
  ProductOps(const Graph& graph, const Weights& weights, Frame& frame, Script& script)
      : graph_(graph), weights_(weights), frame_(frame), script_(script) {}

  // Of one input. A gate is left for the caller to apply.
  void multiply(std::span<const FusedLinear> products);

  // On the frame's rows.
  void apply(const Experts& op, NodeId id);

 private:
  // Rows in whole blocks.
  struct Rows {
    const float* values;
    const uint32_t* sources;
    const uint32_t* targets;
    const uint32_t* experts;
    size_t blocks;
    bool is_tall;
    bool closes_gaps = false;
  };

  struct Job {
    WeightId weight;
    Multiply::Matrix matrix;
  };

  void launch(const Rows& rows, std::span<const Job> jobs);
  Job expert_job(WeightId first, size_t choices);
  float* hidden_rows(const Experts& op, const Rows& rows, size_t choices);
  void move_hidden_rows(const Experts& op, NodeId id, float* hidden);

  const Graph& graph_;
  const Weights& weights_;
  Frame& frame_;
  Script& script_;
};

}  // namespace sluice::cuda
