#include "api/sized_model.h"

#include "api/team.h"
#include "base/error.h"
#include "dataflow/device/handover.h"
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

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options, Team* team, Unsized)
    : files_(files),
      team_(team),
      host_(options),
      memory_(files, options),
      prefill_(options.prefill) {
  if (const auto name = offload_design(options)) offload_.emplace(*name, options, host_);
  accelerator_ = Accelerator::open(options);
  graph_ =
      accelerator_ ? accelerator_->graph(files) : memory_.applied_to(graph_for(files, options));
  host_.check(graph_);
  if (offload_) offload_->prepare(graph_, memory_.segment_sizes());
}

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options, size_t sequences, Team* team)
    : SizedModel(files, options, team, Unsized()) {
  sizing_ = size_for(graph_, settled(options), sequences, room(0));
  finish_sizing(options, sequences);
}

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options,
                       const std::optional<Sharing>& sharing, uint64_t draft_bytes, Team* team)
    : SizedModel(files, options, team, Unsized()) {
  const Room bounds = room(draft_bytes);
  sizing_ = sharing ? size_for(graph_, settled(options), *sharing, bounds)
                    : size_for(graph_, settled(options), 1, bounds);
  if (accelerator_ && sharing && sharing->cache_tokens > accelerator_->context_bound())
    fail("--cache-tokens cannot be more than the design's context, {}.",
         accelerator_->context_bound());
  finish_sizing(options, 1);
}

Room SizedModel::room(uint64_t draft_bytes) {
  Room bounds{draft_bytes, host_.gpu_room()};
  if (team_) bounds.ranks = team_->agree(files_, graph_, host_);
  return bounds;
}

void SizedModel::finish_sizing(const ModelOptions& options, size_t sequences) {
  on_load_ = options.on_load;
  if (accelerator_) accelerator_->limit_pages(sizing_.executor, sequences);
  // A design's pages are not the host's to release.
  if (accelerator_)
    std::tie(sizing_.idle_pages, sizing_.headroom) = std::pair(sizing_.executor.pages, 0);
  prefill();
  if (!accelerator_ || !offload_) return;
  graph_.answers_elsewhere = offload_->pays(sizing_.context, sequences);
  if (!graph_.answers_elsewhere && options.on_note)
    options.on_note(
        "The planner expects the host to decode faster than the design, so that stays idle.");
}

std::unique_ptr<Executor> SizedModel::make_executor(const WeightSource& weights,
                                                    const WeightSource& hashed) {
  ExecutorSettings& settings = sizing_.executor;
  if (accelerator_ && !offload_) {
    return accelerator_->make_executor(files_, graph_, weights, settings,
                                       card_settings(accelerator_->options()));
  }
  if (graph_.answers_elsewhere) {
    auto design = accelerator_->make_executor(files_, graph_, weights, settings, offload_->card());
    return dataflow::make_handover(graph_, host_.make_executor(graph_, hashed, settings),
                                   std::move(design));
  }
  if (offload_) {
    offload_->open();
    if (!segments()) settings.selector = offload_->entries();
  }
  return host_.make_executor(graph_, hashed, settings);
}

Subject SizedModel::load(Digest* fingerprint) {
  if (!executor_) {
    const std::unique_ptr<const WeightSource> weights = memory_.weights(graph_);
    const WatchedWeights watched(*weights, graph_, on_load_);
    const Fingerprint hashed(watched);
    const WeightSource& read = fingerprint ? static_cast<const WeightSource&>(hashed) : watched;
    Digest of_others;
    executor_ = team_ ? team_->load(graph_, host_, *weights, read, sizing_.executor,
                                    fingerprint ? &of_others : nullptr)
                      : make_executor(*weights, read);
    watched.finish();
    if (fingerprint) *fingerprint = hashed.finish(graph_, *executor_, sizing_.executor);
    if (fingerprint && team_) *fingerprint = fingerprint->then(of_others.high).then(of_others.low);
    if (fingerprint && accelerator_)
      *fingerprint = fingerprint->then_all(accelerator_->weights_hash());
    // Two tokens' logits might agree by chance, and a GPU's pages have another layout.
    if (fingerprint && host_.is_gpu()) *fingerprint = fingerprint->then_all(host_.gpu_name());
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
