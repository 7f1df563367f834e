#include "api/draft_model.h"

#include "base/machine.h"
#include "base/sizes.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "engine/drafter.h"
#include "graph/work.h"
#include "plan/memory.h"

namespace sluice {
namespace {

double bytes_a_token(const Graph& graph) {
  double bytes = 0;
  for (const Node& node : graph.nodes) bytes += row_work(graph, node).bytes(1);
  return bytes;
}

ModelFiles files_of(const std::string& name, const ModelOptions& options) {
  try {
    return {name, options};
  } catch (const Error& error) {
    fail("--draft: {}", error.what());
  }
}

}  // namespace

DraftModel::DraftModel(const std::string& name, const ModelOptions& options)
    : files_(files_of(name, options)), graph_(files_.graph(std::nullopt)) {
  if (graph_.is_encoder()) fail("{} is an encoder, so it cannot be a --draft.", name);
  const Format kv = kv_format(options.kv);
  const plan::MemoryNeeds needs(graph_, {kv, options.chunk.value_or(plan::default_chunk(graph_))});
  const PageLayout layout = page_layout(graph_, kv);
  // Guesses go into a copy of each layer's last page, and may reach the next.
  const size_t guessing = sequence_pages(graph_, layout, 2 * page_slots, max_draft);
  const uint64_t extra = guessing * layout.bytes;
  const uint64_t limit = options.memory_limit.value_or(available_memory()) / 3;
  const size_t context = needs.largest_context(
      limit - std::min(limit, extra),
      std::min(graph_.trained_context, options.context.value_or(max_context)));
  if (context == 0) {
    fail(
        "--draft {} needs {} of memory, but may take only a third of the limit, {}. Choose a "
        "smaller one, or --speculate alone.",
        name, human_bytes(needs.reserved(1).total() + extra), human_bytes(limit));
  }
  sizing_ = {{kv, needs.pages(context) + guessing, needs.max_rows(context)}, context};
  const plan::MemoryParts parts = needs.reserved(context);
  bytes_ = parts.total() - parts.program + extra;
}

void DraftModel::check_against(const Tokenizer& theirs, const std::string& target) {
  const Tokenizer ours = files_.tokenizer();
  const auto shared = static_cast<Token>(std::min(ours.size(), theirs.size()));
  Token differing = 0;
  for (Token token = 0; token < shared; ++token)
    differing += ours.piece(token) != theirs.piece(token);
  // A base model and its chat model may name a few control tokens differently.
  if (differing > shared / 100) {
    fail("--draft {} has another tokenizer than {}. Choose a small model of the same family.",
         files_.name(), target);
  }
}

DraftReader& DraftModel::load(const Graph& target, ThreadPool& pool) {
  const double cost = bytes_a_token(graph_) / bytes_a_token(target);
  if (cost > 0.7) {
    fail(
        "--draft {} reads {:.0f}% as many bytes a token as the model, so it can save no time. "
        "Choose one about a tenth of its size, or --speculate alone.",
        files_.name(), 100 * cost);
  }
  ExecutorSettings& settings = sizing_.executor;
  settings.pool = &pool;
  executor_ =
      cpu::make_executor(graph_, *files_.weights(graph_), settings, *cpu::chosen_isa().kernels);
  return reader_.emplace(graph_, *executor_,
                         DraftReader::Settings{settings.pages, settings.max_rows, sizing_.context,
                                               target.vocabulary(), cost});
}

}  // namespace sluice
