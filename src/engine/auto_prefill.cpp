#include "engine/auto_prefill.h"

#include <algorithm>
#include <cmath>

namespace sluice {
namespace {

// Of the droppable tokens at one drop layer. The selection is not known before its work is done, so
// this is a guess, fitted to SmolLM2.
double surviving_share(double keep_mass) { return 1 - std::sqrt(1 - keep_mass); }

// A dense answer is worth a longer wait, and leaves nothing to be read later.
constexpr double worthwhile_share = 0.85;

}  // namespace

bool sparse_is_sooner(const PrefixCache& cache, const RowCost& cost, const Sequence& empty,
                      std::span<const Token> tokens, const SparsePrompt& prompt) {
  const size_t cut = empty.graph().first_drop_layer().value();
  const size_t layers = empty.graph().layers.size();
  const LayerRange shallow{0, cut + 1};
  const LayerRange deep{cut + 1, layers};
  const size_t end = prompt.tokens();
  const auto shallow_work = [&](size_t from) {
    return cost.of_slots(cache.find(empty, {tokens, from}).length.value_or(from), end, shallow);
  };
  const size_t cached = cache.find(empty, {tokens}).length.value_or(0);
  const double dense = shallow_work(cached) + cost.of_slots(cached, end, deep);

  double sparse = cost.of_slots(cached, prompt.lead, {0, layers}) + shallow_work(prompt.lead);
  const size_t droppable = std::ranges::count(prompt.droppable, true);
  const std::vector<size_t>& drops = empty.graph().drop_layers;
  size_t surviving = droppable;
  for (size_t i = 0; i < drops.size(); ++i) {
    surviving = static_cast<size_t>(surviving * surviving_share(prompt.keep_mass));
    const LayerRange stage{drops[i] + 1, i + 1 < drops.size() ? drops[i + 1] + 1 : layers};
    sparse += cost.of_slots(prompt.lead, end - droppable + surviving, stage);
  }
  return sparse < worthwhile_share * dense;
}

}  // namespace sluice
