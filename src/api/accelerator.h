#pragma once

#include "api/model_files.h"
#include "api/sizing.h"
#include "dataflow/device/circuit.h"

namespace sluice {

// Fails for a --device that no model could use.
void check_device(const ModelOptions& options);

dataflow::SimulatorSettings simulator_settings(const ModelOptions& options);

// A compiled design that --device names.
class Accelerator {
 public:
  // Nothing for the CPU.
  static std::optional<Accelerator> open(const ModelOptions& options);

  // In the design's formats.
  Graph graph(ModelFiles& files) const;

  // The options with the design's context, unless they have a shorter one.
  const ModelOptions& options() const { return options_; }
  const std::string& weights_hash() const { return manifest_.weights_hash; }
  size_t context_bound() const { return manifest_.context; }

  // Fails if the design has too few pages for so many sequences.
  void limit_pages(ExecutorSettings& settings, size_t sequences) const;

  // Fails if the design was compiled from other weights.
  std::unique_ptr<Executor> make_executor(const ModelFiles& files, const Graph& graph,
                                          const WeightSource& weights,
                                          const ExecutorSettings& settings) const;

 private:
  explicit Accelerator(ModelOptions options);
  [[noreturn]] void refuse(const ModelFiles& files) const;

  ModelOptions options_;
  std::string folder_;
  dataflow::Manifest manifest_;
};

}  // namespace sluice
