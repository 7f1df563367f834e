#include "engine/prefill.h"

#include <algorithm>

#include "runtime/batch.h"

namespace sluice {

std::optional<PrefillMode> prefill_mode_named(std::string_view name) {
  if (name == "dense") return PrefillMode::dense;
  if (name == "sparse") return PrefillMode::sparse;
  if (name == "auto") return PrefillMode::automatic;
  return std::nullopt;
}

std::optional<SparsePrompt> sparse_prompt(const Prefill& prefill, size_t tokens) {
  if (prefill.mode == PrefillMode::dense) return std::nullopt;
  std::vector<bool> droppable(tokens);
  for (size_t i = kept_edge; i + kept_edge < tokens; ++i)
    droppable[i] = prefill.droppable.empty() ? i >= question_tokens && i + question_tokens < tokens
                                             : prefill.droppable.at(i);
  if (static_cast<size_t>(std::ranges::count(droppable, true)) < least_droppable)
    return std::nullopt;
  const size_t first = std::ranges::find(droppable, true) - droppable.begin();
  return SparsePrompt{std::move(droppable), first / page_slots * page_slots, prefill.keep_mass};
}

}  // namespace sluice
