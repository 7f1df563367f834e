#pragma once

#include <memory>

#include "plan/hardware.h"
#include "runtime/executor.h"
#include "runtime/weight_source.h"
#include "sluice/options.h"

namespace sluice {

namespace cuda {
class Gpu;
}

// The CPU, or for --device cuda the GPU.
class Host {
 public:
  // Fails if there is no GPU to be had.
  explicit Host(const ModelOptions& options);

  bool is_gpu() const { return gpu_ != nullptr; }
  std::string gpu_name() const;

  // What a model may take of the GPU's memory now. Nothing for the CPU.
  std::optional<uint64_t> gpu_room() const;

  // Fails if it lacks one of the graph's ops.
  void check(const Graph& graph) const;

  // For the planner. A GPU that it does not know counts as the slowest that it does.
  plan::Hardware hardware(const ModelOptions& options) const;

  std::unique_ptr<HostExecutor> make_executor(const Graph& graph, const WeightSource& weights,
                                              const ExecutorSettings& settings) const;

 private:
  std::shared_ptr<cuda::Gpu> gpu_;
};

}  // namespace sluice
