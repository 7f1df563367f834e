#include "engine/prefix_cache.h"

#include <algorithm>

#include "base/sizes.h"

namespace sluice {
namespace {

DiskCache::Entry entry_of(std::span<const Digest> prefixes, std::span<const Token> tokens,
                          size_t band, size_t block) {
  return {prefixes[block], band, tokens.subspan(block * page_slots, page_slots)};
}

}  // namespace

PrefixCache::PrefixCache(const Graph& graph, PagePool& pool, PageStore& store, size_t spare_limit,
                         DiskCache* disk)
    : pool_(pool),
      store_(store),
      spare_limit_(spare_limit),
      disk_(disk),
      layers_(graph.layers.size()),
      tree_(pool) {
  for (size_t layer = 0; layer < layers_; ++layer) {
    const KvShape& shape = graph.layers[layer].cache;
    auto band =
        std::ranges::find(bands_, shape.window, [](const Band& b) { return b.shape.window; });
    if (band == bands_.end()) band = bands_.insert(band, {shape});
    band->layers.push_back(layer);
  }
}

// Empty if the window has let go of them.
std::vector<PageId> PrefixCache::pages_of(const Sequence& sequence, size_t band,
                                          size_t block) const {
  std::vector<PageId> pages;
  for (const size_t layer : bands_[band].layers) {
    const PageTable& table = sequence.table(layer);
    if (block >= table.first) pages.push_back(table.page_of(block * page_slots));
  }
  return pages;
}

// A whole block's pages, from the sequence itself or else from the tree.
std::vector<PageId> PrefixCache::in_memory(const Sequence& sequence, const Shortcut& shortcut,
                                           size_t band, size_t block) const {
  if (block < sequence.tokens().size() / page_slots) return pages_of(sequence, band, block);
  if (block >= shortcut.match.whole.size()) return {};
  const std::span<const PageId> pages = shortcut.match.whole[block]->pages(band);
  return {pages.begin(), pages.end()};
}

// Calls visit(band, block) for the whole blocks that a sequence of `length` tokens needs.
template <class Visit>
void PrefixCache::each_part(size_t length, Visit visit) const {
  for (size_t band = 0; band < bands_.size(); ++band) {
    for (size_t block = bands_[band].first_block(length); block < length / page_slots; ++block)
      visit(band, block);
  }
}

// The most whole blocks after which every band has all that it can still see.
size_t PrefixCache::furthest_block(const Sequence& sequence, std::span<const Token> tokens,
                                   size_t disk_pages, Shortcut& shortcut) const {
  size_t furthest = sequence.tokens().size() / page_slots;
  const size_t end = disk_ ? tokens.size() / page_slots : shortcut.match.whole.size();
  std::vector<size_t> unbroken_from(bands_.size(), 0);
  size_t to_read = 0;
  for (size_t block = furthest; block < end; ++block) {
    const bool over_budget = to_read >= disk_pages && furthest == block;
    bool resumes = true;
    for (size_t band = 0; band < bands_.size(); ++band) {
      const bool windowed = bands_[band].shape.window.has_value();
      if (in_memory(sequence, shortcut, band, block).empty()) {
        if (disk_ && disk_->has(entry_of(shortcut.prefixes, tokens, band, block))) {
          shortcut.goes_on = over_budget;
          if (over_budget) return furthest;
          // Most of a window's blocks are passed over.
          if (!windowed) to_read += bands_[band].layers.size();
        } else if (windowed) {
          unbroken_from[band] = block + 1;
        } else {
          return furthest;
        }
      }
      resumes &= unbroken_from[band] <= bands_[band].first_block((block + 1) * page_slots);
    }
    if (resumes) furthest = block + 1;
  }
  return furthest;
}

PrefixCache::Shortcut PrefixCache::find(const Sequence& sequence, std::span<const Token> tokens,
                                        size_t disk_pages) const {
  Shortcut shortcut{.match = tree_.match(tokens)};
  if (disk_) shortcut.prefixes = disk_->prefixes(tokens);
  const size_t blocks = furthest_block(sequence, tokens, disk_pages, shortcut);
  shortcut.length = blocks * page_slots;
  each_part(shortcut.length, [&](size_t band, size_t block) {
    const std::vector<PageId> pages = in_memory(sequence, shortcut, band, block);
    const size_t count = bands_[band].layers.size();
    if (pages.empty()) shortcut.disk_pages += count;
    if (pages.empty() || !pool_.is_in_use(pages[0])) shortcut.pages += count;
  });
  // Part of a block is copied, and its source must stay while the copy is made.
  const PrefixTree::Match& match = shortcut.match;
  if (blocks == match.whole.size() && match.partial &&
      match.partial->parts.size() == bands_.size() &&
      shortcut.pages + 2 * layers_ <= pool_.available()) {
    shortcut.length += match.partial_tokens;
  }
  shortcut.length = std::max(shortcut.length, sequence.tokens().size());
  return shortcut;
}

bool PrefixCache::take(const Shortcut& shortcut, Sequence& sequence,
                       std::span<const Token> tokens) {
  struct Source {
    size_t band;
    size_t block;
    std::vector<PageId> pages;  // empty if they are on disk
  };
  const size_t whole = shortcut.length / page_slots;
  std::vector<Source> sources;
  each_part(shortcut.length, [&](size_t band, size_t block) {
    sources.push_back({band, block, in_memory(sequence, shortcut, band, block)});
  });
  size_t fresh = 0;
  for (const Source& source : sources)
    fresh += source.pages.empty() ? bands_[source.band].layers.size() : 0;
  for (size_t band = 0; shortcut.length % page_slots > 0 && band < bands_.size(); ++band) {
    const std::span<const PageId> pages = shortcut.match.partial->pages(band);
    sources.push_back({band, whole, {pages.begin(), pages.end()}});
    fresh += pages.size();
  }

  std::vector<PageId> held;
  for (const Source& source : sources)
    held.insert(held.end(), source.pages.begin(), source.pages.end());
  for (const PageId page : held) pool_.share(page);
  free_pages(fresh);

  std::vector<PageTable> tables(layers_);
  for (const Band& band : bands_) {
    for (const size_t layer : band.layers) tables[layer].first = band.first_block(shortcut.length);
  }
  std::vector<std::byte> bytes;
  bool good = true;
  for (auto& [band, block, pages] : sources) {
    const std::vector<size_t>& layers = bands_[band].layers;
    if (pages.empty()) {
      while (pages.size() < layers.size()) pages.push_back(held.emplace_back(pool_.take()));
      good = good && disk_->load(entry_of(shortcut.prefixes, tokens, band, block), pages);
    } else if (block == whole) {
      bytes.resize(store_.page_bytes());
      for (PageId& page : pages) {
        store_.export_page(page, bytes);
        page = held.emplace_back(pool_.take());
        store_.import_page(page, bytes);
      }
    }
    for (size_t i = 0; i < layers.size(); ++i) tables[layers[i]].pages.push_back(pages[i]);
  }
  if (good) sequence.jump(tokens.first(shortcut.length), std::move(tables));
  for (const PageId page : held) pool_.give_back(page);
  return good;
}

void PrefixCache::remember(const Sequence& sequence, size_t length) {
  const std::span<const Token> tokens = std::span(sequence.tokens()).first(length);
  const auto is_held = [&](size_t band) {
    return length > 0 && !pages_of(sequence, band, (length - 1) / page_slots).empty();
  };
  bool has_pages = false;
  for (size_t band = 0; band < bands_.size(); ++band) has_pages |= is_held(band);
  if (!has_pages) return;
  const std::vector<PrefixTree::Block*> path = tree_.insert(tokens);
  // Backwards, so that a prefix is evicted from its end.
  for (size_t block = path.size(); block-- > 0;) {
    for (size_t band = 0; band < bands_.size(); ++band) {
      std::vector<PageId> pages = pages_of(sequence, band, block);
      if (!pages.empty()) tree_.keep(*path[block], band, std::move(pages));
    }
  }
  if (disk_) save(sequence, length / page_slots);
}

void PrefixCache::save(const Sequence& sequence, size_t blocks) {
  const std::vector<Digest> prefixes = disk_->prefixes(sequence.tokens());
  std::vector<DiskCache::Entry> entries;
  size_t total = 0;
  bool good = true;
  for (size_t block = 0; block < blocks; ++block) {
    for (size_t band = 0; band < bands_.size(); ++band) {
      const std::vector<PageId> pages = pages_of(sequence, band, block);
      if (pages.empty()) continue;
      entries.push_back(entry_of(prefixes, sequence.tokens(), band, block));
      total += pages.size();
      // What lies beyond the folder's limit would be written and deleted again at every call.
      good = good && total <= disk_->capacity() && disk_->save(entries.back(), pages);
    }
  }
  disk_->refresh(entries);
}

void PrefixCache::free_pages(size_t count) {
  while (count > 0 && (pool_.free() < count || pool_.spare() > spare_limit_)) tree_.evict();
}

}  // namespace sluice
