#pragma once

#include <span>

#include "formats/checkpoint.h"
#include "graph/graph.h"

namespace sluice {

// Where an executor gets its weights from, a few rows at a time and from any thread.
class WeightSource {
 public:
  virtual ~WeightSource() = default;

  // Fills `into` with whole rows in the weight's format, from its row `first_row` on.
  virtual void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const = 0;
};

// A checkpoint's tensors, converted where the graph wants another format.
class CheckpointWeights final : public WeightSource {
 public:
  CheckpointWeights(Repository& repository, const Tensors& tensors, const Graph& graph);

  void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const override;

 private:
  Tensors tensors_;
  OpenFiles files_;
};

// Seeded weights of a usual size, for timing a shape.
class RandomWeights final : public WeightSource {
 public:
  void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const override;
};

// The files that hold the graph's weights.
std::vector<std::string> weight_files(const Tensors& tensors, const Graph& graph);

}  // namespace sluice
