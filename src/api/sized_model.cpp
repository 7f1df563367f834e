#include "api/sized_model.h"

#include "base/error.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "engine/fingerprint.h"
#include "models/dropping.h"

namespace sluice {
namespace {

Graph graph_for(ModelFiles& files, const ModelOptions& options) {
  Graph graph = files.graph(options.quant);
  if (graph.is_encoder()) {
    throw IsEncoder(
        fmt::format("{} is an encoder, which writes no text. Use it with `sluice serve`, or as "
                    "--embedder or --reranker.",
                    files.name()));
  }
  if (!options.drop_layers.empty()) set_drop_layers(graph, options.drop_layers);
  graph.keep_mass = options.keep_mass.value_or(graph.keep_mass);
  const bool takes_defaults = options.drop_layers.empty() && !options.keep_mass;
  if (options.prefill != "dense" && takes_defaults && !graph.drop_layers.empty() &&
      !graph.has_measured_dropping && options.on_note) {
    options.on_note(
        "Sparse prefill has not been tuned for this model, so its defaults drop little. `sluice "
        "eval layers` finds better ones.");
  }
  return graph;
}

}  // namespace

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options, size_t sequences)
    : files_(files),
      accelerator_(Accelerator::open(options)),
      memory_(files, options),
      graph_(accelerator_ ? accelerator_->graph(files)
                          : memory_.applied_to(graph_for(files, options))),
      sizing_(size_for(graph_, settled(options), sequences)),
      prefill_(options.prefill) {
  if (accelerator_) accelerator_->limit_pages(sizing_.executor, sequences);
  prefill();
}

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options,
                       const std::optional<Sharing>& sharing, uint64_t draft_bytes)
    : files_(files),
      accelerator_(Accelerator::open(options)),
      memory_(files, options),
      graph_(accelerator_ ? accelerator_->graph(files)
                          : memory_.applied_to(graph_for(files, options))),
      sizing_(sharing ? size_for(graph_, settled(options), *sharing, draft_bytes)
                      : size_for(graph_, settled(options), 1, draft_bytes)),
      prefill_(options.prefill) {
  if (accelerator_ && sharing && sharing->cache_tokens > accelerator_->context_bound())
    fail("--cache-tokens cannot be more than the design's context, {}.",
         accelerator_->context_bound());
  if (accelerator_) accelerator_->limit_pages(sizing_.executor, 1);
  prefill();
}

Subject SizedModel::load(Digest* fingerprint) {
  if (!executor_) {
    const std::unique_ptr<const WeightSource> weights = memory_.weights(graph_);
    const Fingerprint hashed(*weights);
    executor_ = accelerator_
                    ? accelerator_->make_executor(files_, graph_, *weights, sizing_.executor)
                    : cpu::make_executor(graph_, fingerprint ? hashed : *weights, sizing_.executor,
                                         *cpu::chosen_isa().kernels);
    if (fingerprint) *fingerprint = hashed.finish(graph_, *executor_, sizing_.executor);
    if (fingerprint && accelerator_)
      *fingerprint = fingerprint->then_all(accelerator_->weights_hash());
  }
  return {graph_, *executor_, sizing_.executor};
}

Prefill SizedModel::prefill(const AnswerOptions& options) const {
  const std::string name = options.prefill.value_or(prefill_);
  check_prefill(name, options.keep_mass);
  const PrefillMode mode = prefill_mode_named(name).value();
  if (mode == PrefillMode::sparse && accelerator_)
    fail("A compiled design reads every token. Ask for dense prefill.");
  if (mode == PrefillMode::sparse && graph_.drop_layers.empty()) {
    fail(
        "{} cannot be read sparsely, since no layer before its last attends to the whole prompt. "
        "Ask for dense prefill.",
        files_.name());
  }
  return {graph_.drop_layers.empty() ? PrefillMode::dense : mode,
          options.keep_mass.value_or(graph_.keep_mass)};
}

void SizedModel::check_tokens(std::span<const Token> tokens) const {
  for (const Token token : tokens) {
    if (static_cast<size_t>(token) < graph_.vocabulary()) continue;
    fail(
        "The tokenizer of {} made token {}, but the model has only {}. Check that its files belong "
        "together.",
        files_.name(), with_commas(token), with_commas(graph_.vocabulary()));
  }
}

}  // namespace sluice
