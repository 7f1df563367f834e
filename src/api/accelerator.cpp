#include "api/accelerator.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cstdlib>

#include "api/memory_kind.h"
#include "base/machine.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "dataflow/device/board_executor.h"
#include "dataflow/device/emulator.h"
#include "dataflow/lower.h"

namespace sluice {
namespace {

constexpr unsigned most_stalls = 90;
constexpr std::array design_devices = {"sim:", "emulate:", "cpu:"};

std::string folder_of(const std::string& device) { return device.substr(device.find(':') + 1); }

unsigned chosen_stalls() {
  const char* variable = std::getenv("SLUICE_STALLS");
  const std::string_view given = variable && *variable ? variable : "0";
  unsigned stalls = 0;
  const auto [end, error] = std::from_chars(given.begin(), given.end(), stalls);
  if (error != std::errc() || end != given.end() || stalls > most_stalls)
    fail("SLUICE_STALLS must be a percentage from 0 to {}, not \"{}\".", most_stalls, given);
  return stalls;
}

}  // namespace

void check_device(const ModelOptions& options) {
  const std::string& device = options.device;
  if (device == "cpu") return;
  const auto is_kind = [&](const char* kind) { return device.starts_with(kind); };
  if (std::ranges::none_of(design_devices, is_kind) || folder_of(device).empty())
    fail("--device cannot be \"{}\". Choose from cpu, {}DIR.", device,
         fmt::join(design_devices, "DIR, "));
  if (options.prefill != "dense" || !options.drop_layers.empty())
    fail("A compiled design reads every token. Leave out --prefill and --drop-layers.");
  if (const MemoryKind kind = memory_kind(options.memory);
      kind != MemoryKind::full && !reads_documents(kind))
    fail("A compiled design has no hardware for --memory {}. Leave it out.", options.memory);
  if (options.kv != "f16")
    fail("A compiled design has its own cache of 16 bits a value. Leave out --kv.");
  chosen_stalls();
}

dataflow::SimulatorSettings simulator_settings(const ModelOptions& options) {
  const std::filesystem::path cache = cache_folder();
  return {cache.empty() ? cache : cache / "simulators", options.threads.value_or(usable_cores()),
          chosen_stalls(), options.on_note, options.on_simulation};
}

std::optional<Accelerator> Accelerator::open(const ModelOptions& options) {
  return options.device == "cpu" ? std::nullopt : std::optional(Accelerator(options));
}

Accelerator::Accelerator(ModelOptions options)
    : options_(std::move(options)),
      folder_(folder_of(options_.device)),
      manifest_(dataflow::read_manifest(folder_)) {
  if (options_.quant && options_.quant != manifest_.quant) {
    fail("{} was compiled for {} weights, not {}. Leave out --quant, or compile it again.", folder_,
         manifest_.quant.value_or("its file's own"), options_.quant.value_or(""));
  }
  if (options_.context > manifest_.context) {
    fail(
        "{} was compiled for a context of {} tokens, not {}. Use fewer, or compile it again with "
        "a larger --context.",
        folder_, with_commas(manifest_.context), with_commas(options_.context.value_or(0)));
  }
  options_.context = options_.context.value_or(manifest_.context);
}

void Accelerator::refuse(const ModelFiles& files) const {
  fail(
      "{} was compiled from {}, and {}{} has another shape or other weights. Run that model, or "
      "compile this one.",
      folder_, manifest_.model, files.name(),
      options_.random_weights ? " with random weights" : "");
}

Graph Accelerator::graph(ModelFiles& files) const {
  Graph graph = dataflow::with_hardware_formats(files.graph(manifest_.quant));
  if (dataflow::shape_hash(graph) != manifest_.shape_hash) refuse(files);
  graph.drop_layers.clear();
  return graph;
}

void Accelerator::limit_pages(ExecutorSettings& settings, size_t sequences) const {
  if (sequences > 1 && settings.pages > manifest_.pages) {
    fail(
        "The cache of {} holds {} tokens, too few for {} sequences of {}. Compile it again with a "
        "larger --context.",
        folder_, with_commas(manifest_.context), sequences,
        with_commas(options_.context.value_or(0)));
  }
  settings.pages = std::min(settings.pages, manifest_.pages);
}

std::unique_ptr<Executor> Accelerator::make_executor(const ModelFiles& files, const Graph& graph,
                                                     const WeightSource& weights,
                                                     const ExecutorSettings& settings) const {
  if (dataflow::weights_hash(graph, weights) != manifest_.weights_hash) refuse(files);
  if (options_.device.starts_with("cpu:"))
    return cpu::make_executor(graph, weights, settings, *cpu::chosen_isa().kernels);
  if (options_.device.starts_with("emulate:"))
    return dataflow::make_emulator(graph, weights, settings);
  return dataflow::make_board_executor(folder_, manifest_, graph, weights,
                                       simulator_settings(options_));
}

}  // namespace sluice
