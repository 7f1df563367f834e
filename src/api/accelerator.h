#pragma once

#include "api/device_name.h"
#include "api/model_files.h"
#include "api/sizing.h"
#include "dataflow/device/card.h"

namespace sluice {

// A compiled design of the whole model, that --device names, or --offload for --memory notes.
class Accelerator {
 public:
  // Nothing if neither does.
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
                                          const ExecutorSettings& settings,
                                          dataflow::CardSettings card) const;

 private:
  Accelerator(const DesignName& name, ModelOptions options);
  [[noreturn]] void refuse(const ModelFiles& files) const;

  ModelOptions options_;
  DesignName::Kind kind_;
  std::string folder_;
  dataflow::Manifest manifest_;
};

}  // namespace sluice
