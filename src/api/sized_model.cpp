#include "api/sized_model.h"

#include "base/error.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "engine/fingerprint.h"

namespace sluice {

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options, size_t sequences)
    : files_(files),
      graph_(files.graph(options.quant)),
      sizing_(size_for(graph_, options, sequences)) {}

SizedModel::SizedModel(ModelFiles& files, const ModelOptions& options,
                       const std::optional<Sharing>& sharing)
    : files_(files),
      graph_(files.graph(options.quant)),
      sizing_(sharing ? size_for(graph_, options, *sharing) : size_for(graph_, options)) {}

Subject SizedModel::load(Digest* fingerprint) {
  if (!executor_) {
    const std::unique_ptr<const WeightSource> weights = files_.weights(graph_);
    const Fingerprint hashed(*weights);
    executor_ = cpu::make_executor(graph_, fingerprint ? hashed : *weights, sizing_.executor,
                                   *cpu::chosen_isa().kernels);
    if (fingerprint) *fingerprint = hashed.finish(graph_, *executor_, sizing_.executor);
  }
  return {graph_, *executor_, sizing_.executor};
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
