#include "api/accelerator.h"

#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "dataflow/device/board_executor.h"
#include "dataflow/device/emulator.h"
#include "dataflow/lower.h"

namespace sluice {

std::optional<Accelerator> Accelerator::open(const ModelOptions& options) {
  const std::optional<DesignName> name = options.offload && options.memory == "notes"
                                             ? offload_design(options)
                                             : device_design(options);
  return name ? std::optional(Accelerator(*name, options)) : std::nullopt;
}

Accelerator::Accelerator(const DesignName& name, ModelOptions options)
    : options_(std::move(options)),
      kind_(name.kind),
      folder_(name.folder),
      manifest_(dataflow::read_manifest(folder_)) {
  if (manifest_.selector) {
    fail("{} holds only the score and select steps. Give it to --offload, with --memory {}.",
         folder_, manifest_.selector->needs.method);
  }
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
  if (manifest_.context == 0 ||
      (manifest_.context - 1) / page_slots >= manifest_.pages / graph.layers.size()) {
    fail("The cache of {} does not match its context. Compile the design again.", folder_);
  }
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
                                                     const ExecutorSettings& settings,
                                                     dataflow::CardSettings card) const {
  if (dataflow::weights_hash(graph, weights) != manifest_.weights_hash) refuse(files);
  if (kind_ == DesignName::Kind::cpu)
    return cpu::make_executor(graph, weights, settings, *cpu::chosen_isa().kernels);
  if (kind_ == DesignName::Kind::emulate) return dataflow::make_emulator(graph, weights, settings);
  card.is_real = kind_ == DesignName::Kind::xrt;
  return dataflow::make_board_executor(folder_, manifest_, graph, weights, card);
}

}  // namespace sluice
