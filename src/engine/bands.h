#pragma once

#include "engine/sequence.h"

namespace sluice {

// Tracks of a sequence whose pages the prefix cache keeps and loses together.
struct Band {
  // Relative to the cut, the first drop layer, which is itself shallow.
  enum class Depth : uint8_t { shallow, deep, held };

  Depth depth;
  std::optional<size_t> window;
  bool is_recurrent = false;  // a block's pages are then the state after its last token
  size_t pages_a_track = 1;
  std::vector<size_t> tracks;

  size_t pages() const { return tracks.size() * pages_a_track; }

  // The tokens for which the band is exact.
  size_t length(Extent extent) const { return depth == Depth::deep ? extent.exact : extent.tokens; }

  // The first block that a sequence of this extent still needs.
  size_t first_block(Extent extent) const;

  // The sequence's own pages for a block, or none. A recurrent band's are those of its last.
  std::vector<PageId> pages_of(const Sequence& sequence, size_t block) const;
};

// With no cut, every layer is shallow.
std::vector<Band> bands_of(const Graph& graph, const PageLayout& layout);

}  // namespace sluice
