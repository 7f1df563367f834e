#include "engine/auto_prefill.h"

#include "engine/forecast.h"

namespace sluice {

bool sparse_is_sooner(const PrefixCache& cache, const RowCost& cost, const Sequence& empty,
                      const PrefixCache::Owner& owner, const SparsePrompt& prompt) {
  const std::span<const Token> tokens = owner.tokens;
  const size_t cut = empty.graph().first_drop_layer().value();
  const size_t layers = empty.graph().layers.size();
  const LayerRange shallow{0, cut + 1};
  const LayerRange deep{cut + 1, layers};
  const size_t end = prompt.tokens();
  const auto shallow_work = [&](size_t from) {
    return cost.of_slots(cache.find(empty, {owner, tokens, from}).length.value_or(from), end,
                         shallow);
  };
  const size_t cached = cache.find(empty, {owner, tokens}).length.value_or(0);
  const double dense = shallow_work(cached) + cost.of_slots(cached, end, deep);

  double sparse = cost.of_slots(cached, prompt.lead, {0, layers}) + shallow_work(prompt.lead);
  const std::vector<size_t> kept =
      expected_kept(empty.graph(), prompt, surviving_share(prompt.keep_mass));
  for (size_t layer = deep.begin; layer < deep.end; ++layer)
    sparse += cost.of_slots(prompt.lead, kept[layer], {layer, layer + 1});
  return sparse < worthwhile_share * dense;
}

}  // namespace sluice
