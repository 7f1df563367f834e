#include "api/host.h"

#include "api/this_machine.h"
#include "base/error.h"
#include "base/strings.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "cuda/cuda_executor.h"
#include "cuda/gpu.h"
#include "cuda/support.h"
#include "plan/devices.h"

namespace sluice {
namespace {

// For what the planner does not count: the states of segments, sparse prefill's scores, graphs.
constexpr uint64_t gpu_margin = uint64_t{512} << 20;

}  // namespace

Host::Host(const ModelOptions& options) {
  if (options.device != "cuda") return;
  gpu_ = cuda::open_gpu();
  if (!options.on_note) return;
  options.on_note(
      fmt::format("Using the {}. The CUDA executor is compiled, never run: compare its answers "
                  "with --device cpu.",
                  gpu_name()));
}

std::string Host::gpu_name() const { return gpu_->name(); }

std::optional<uint64_t> Host::gpu_room() const {
  if (!gpu_) return std::nullopt;
  return std::max(gpu_->free_bytes(), gpu_margin) - gpu_margin;
}

void Host::check(const Graph& graph) const {
  if (gpu_) cuda::check_support(graph);
}

plan::Hardware Host::hardware(const ModelOptions& options) const {
  if (!gpu_) return this_machine(options);
  std::string name = lower_case(gpu_name());
  std::erase(name, ' ');
  const std::vector<std::string> known = plan::device_names();
  const auto found = std::ranges::find_if(known, [&](const std::string& device) {
    return name.find(device) != std::string::npos && plan::open_hardware(device).kind == "nvidia";
  });
  if (found == known.end() && options.on_note)
    options.on_note(
        fmt::format("The planner does not know the {}, and takes it for an RTX 3060.", gpu_name()));
  return plan::open_hardware(found == known.end() ? "rtx3060" : *found);
}

std::unique_ptr<HostExecutor> Host::make_executor(const Graph& graph, const WeightSource& weights,
                                                  const ExecutorSettings& settings) const {
  return gpu_ ? cuda::make_executor(graph, weights, settings, gpu_)
              : cpu::make_executor(graph, weights, settings, *cpu::chosen_isa().kernels);
}

}  // namespace sluice
