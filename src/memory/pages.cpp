#include "base/sizes.h"
#include "memory/inserter.h"
#include "memory/passes.h"

namespace sluice {
namespace {

// The first layers spread their attention too widely for a few pages to stand for it.
constexpr size_t dense_layers = 2;

// Bounds are loose, so the keys that matter need many picks to be sure of one. At an equal budget,
// picking the cache's pages of 64 loses needles that these find.
constexpr size_t entry_slots = 16;

}  // namespace

bool insert_pages(Graph& graph, size_t budget) {
  const Pick pick{.scorer = Pick::Scorer::bound,
                  .budget = round_up(budget, picked_slots),
                  .first_kept = picked_slots / entry_slots,
                  .last_kept = 2 * picked_slots / entry_slots};
  bool inserted = false;
  for (size_t i = dense_layers; i < graph.layers.size(); ++i) {
    Layer& layer = graph.layers[i];
    if (!layer.attends_to_all() || layer.index) continue;
    layer.index = {layer.cache.heads, 2 * layer.cache.head_dim, entry_slots};
    Inserter(graph, i, layer.after_store).add(MemoryStep::prepare, BoundKeys{}, {}, 0);
    for (NodeId id = graph.nodes.size(); id-- > layer.after_store;) {
      if (graph.nodes[id].layer != i || !std::holds_alternative<Attention>(graph.nodes[id].op))
        continue;
      Inserter insert(graph, i, id);
      const NodeId picks = insert.add(MemoryStep::score, pick, {insert.following().inputs[0]}, 0);
      insert.following().inputs.push_back(picks);
    }
    inserted = true;
  }
  return inserted;
}

}  // namespace sluice
