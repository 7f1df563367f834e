#include "engine/bands.h"

#include <algorithm>

namespace sluice {

size_t Band::first_block(Extent extent) const {
  if (depth == Depth::held) return extent.exact / page_slots;
  if (is_recurrent) return (std::max<size_t>(length(extent), 1) - 1) / page_slots;
  return KvShape{.window = window}.first_visible(length(extent)) / page_slots;
}

std::vector<PageId> Band::pages_of(const Sequence& sequence, size_t block) const {
  std::vector<PageId> pages;
  for (const size_t track : tracks) {
    const PageTable& table = sequence.table(track);
    if (is_recurrent) {
      pages.insert(pages.end(), table.pages.begin(), table.pages.end());
    } else if (block >= table.first && block < table.end()) {
      pages.push_back(table.page_of(block * page_slots));
    }
  }
  return pages;
}

std::vector<Band> bands_of(const Graph& graph, const PageLayout& layout) {
  const std::optional<size_t> cut = graph.first_drop_layer();
  std::vector<Band> bands;
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    const Layer& layer = graph.layers[i];
    const Band kind{cut && i > *cut ? Band::Depth::deep : Band::Depth::shallow, layer.cache.window,
                    layer.recurrent.has_value(), layer.recurrent ? layout.state_pages : 1};
    auto band = std::ranges::find_if(bands, [&](const Band& other) {
      return other.depth == kind.depth && other.window == kind.window &&
             other.is_recurrent == kind.is_recurrent;
    });
    if (band == bands.end()) band = bands.insert(band, kind);
    band->tracks.push_back(i);
  }
  if (!cut) return bands;
  bands.push_back({Band::Depth::held});
  for (size_t i = 0; i < layout.held_pages_a_block(); ++i)
    bands.back().tracks.push_back(graph.layers.size() + i);
  return bands;
}

}  // namespace sluice
