#include "engine/prefix_cache.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace sluice {
namespace {

DiskCache::Entry entry_of(std::span<const Digest> prefixes, std::span<const Token> tokens,
                          size_t band, size_t block) {
  return {prefixes[block], band, tokens.subspan(block * page_slots, page_slots)};
}

Extent extent_at(const PrefixCache::Aim& aim, size_t length) {
  return {length, aim.held_from.value_or(length)};
}

size_t current_length(const Sequence& sequence, const PrefixCache::Aim& aim) {
  return aim.held_from ? std::max(sequence.tokens().size(), *aim.held_from)
                       : sequence.extent().exact;
}

}  // namespace

PrefixCache::PrefixCache(const Graph& graph, PagePool& pool, size_t spare_limit, DiskCache* disk)
    : pool_(pool),
      spare_limit_(spare_limit),
      disk_(disk),
      tracks_(graph.layers.size() + pool.layout().held_pages_a_block()),
      pools_pages_(std::ranges::any_of(
          graph.layers, [](const Layer& layer) { return layer.index && layer.index->pooled > 0; })),
      bands_(bands_of(graph, pool.layout())),
      tree_(pool) {}

std::vector<size_t> PrefixCache::bands_for(const Aim& aim) const {
  const Band::Depth unwanted = aim.held_from ? Band::Depth::deep : Band::Depth::held;
  std::vector<size_t> bands;
  for (size_t band = 0; band < bands_.size(); ++band) {
    if (bands_[band].depth != unwanted) bands.push_back(band);
  }
  return bands;
}

// A whole block's pages, from the sequence itself or else from the tree.
std::vector<PageId> PrefixCache::in_memory(const Sequence& sequence, const Shortcut& shortcut,
                                           size_t band, size_t block) const {
  if (!bands_[band].is_recurrent && block < bands_[band].length(sequence.extent()) / page_slots) {
    std::vector<PageId> own = bands_[band].pages_of(sequence, block);
    if (!own.empty()) return own;
  }
  if (block >= shortcut.match.whole.size()) return {};
  const std::span<const PageId> pages = shortcut.match.whole[block]->pages(band);
  return {pages.begin(), pages.end()};
}

// The most whole blocks after which every band has all that it still needs.
size_t PrefixCache::furthest_block(const Sequence& sequence, const Aim& aim,
                                   Shortcut& shortcut) const {
  const std::vector<size_t> bands = bands_for(aim);
  const size_t current = current_length(sequence, aim) / page_slots;
  const size_t end = disk_ ? aim.tokens.size() / page_slots : shortcut.match.whole.size();
  size_t furthest = current;
  shortcut.known = current * page_slots;
  std::vector<size_t> unbroken_from(bands_.size(), 0);
  size_t to_read = 0;
  for (size_t block = 0; block < end; ++block) {
    const bool over_budget = to_read >= aim.disk_pages && furthest == block;
    const Extent after = extent_at(aim, (std::max(block, current) + 1) * page_slots);
    bool has_slots = true;
    bool has_state = true;
    for (const size_t index : bands) {
      const Band& band = bands_[index];
      // Most of such a band's blocks are passed over.
      const bool slides = band.window || band.is_recurrent;
      const size_t needed = band.first_block(extent_at(aim, current * page_slots));
      if (block < needed ||
          (!slides && block < band.length(sequence.extent()) / page_slots && block < current))
        continue;
      if (in_memory(sequence, shortcut, index, block).empty()) {
        if (disk_ && disk_->has(entry_of(shortcut.prefixes, aim.tokens, index, block))) {
          shortcut.goes_on = over_budget && block >= current;
          if (shortcut.goes_on) return furthest;
          if (!slides) to_read += band.pages();
        } else if (slides) {
          unbroken_from[index] = block + 1;
        } else {
          return furthest;
        }
      }
      (band.is_recurrent ? has_state : has_slots) &=
          unbroken_from[index] <= band.first_block(after);
    }
    if (block < current || !has_slots) continue;
    shortcut.known = after.tokens;
    if (has_state) furthest = block + 1;
  }
  return furthest;
}

// The tokens that can be copied from the block after the last whole one.
size_t PrefixCache::partial_tokens(const Aim& aim, const Shortcut& shortcut) const {
  const PrefixTree::Match& match = shortcut.match;
  if (pools_pages_ || aim.held_from || !match.partial ||
      shortcut.known != match.whole.size() * page_slots)
    return 0;
  for (const size_t band : bands_for(aim)) {
    if (match.partial->pages(band).empty()) return 0;
    if (bands_[band].is_recurrent && match.partial_tokens < match.partial->place->first.size())
      return 0;
  }
  return match.partial_tokens;
}

void PrefixCache::set_sources(const Sequence& sequence, const Aim& aim, size_t length,
                              Shortcut& shortcut) const {
  shortcut.length = length;
  shortcut.sources.clear();
  shortcut.pages = shortcut.disk_pages = 0;
  for (const size_t index : bands_for(aim)) {
    const Band& band = bands_[index];
    for (size_t block = band.first_block(extent_at(aim, length)); block * page_slots < length;
         ++block) {
      const bool is_partial = block == length / page_slots;
      std::vector<PageId> pages;
      if (is_partial) {
        std::ranges::copy(shortcut.match.partial->pages(index), std::back_inserter(pages));
      } else {
        pages = in_memory(sequence, shortcut, index, block);
      }
      const bool is_copied = !pages.empty() && (is_partial || band.is_recurrent);
      if (pages.empty()) shortcut.disk_pages += band.pages();
      // The source of a copy must stay while the copy is made.
      if (pages.empty() || !pool_.is_in_use(pages[0])) shortcut.pages += band.pages();
      if (is_copied) shortcut.pages += band.pages();
      shortcut.sources.push_back({index, block, std::move(pages), is_copied});
    }
  }
}

PrefixCache::Shortcut PrefixCache::find(const Sequence& sequence, const Aim& aim) const {
  Shortcut shortcut{.match = tree_.match(aim.owner.salt, aim.owner.tokens, aim.tokens.size())};
  if (disk_) shortcut.prefixes = disk_->prefixes(aim.tokens, aim.owner.salt);
  const size_t current = current_length(sequence, aim);
  const size_t whole = furthest_block(sequence, aim, shortcut) * page_slots;
  if (const size_t more = partial_tokens(aim, shortcut); more && shortcut.known + more > current) {
    set_sources(sequence, aim, shortcut.known + more, shortcut);
    if (shortcut.pages <= pool_.available()) return shortcut;
  }
  shortcut.length.reset();
  if (whole > current) set_sources(sequence, aim, whole, shortcut);
  return shortcut;
}

bool PrefixCache::take(Shortcut shortcut, Sequence& sequence, const Aim& aim) {
  const size_t length = shortcut.length.value();
  std::vector<PageId> held;
  size_t fresh = 0;
  for (const auto& [band, block, pages, is_copied] : shortcut.sources) {
    held.insert(held.end(), pages.begin(), pages.end());
    if (pages.empty() || is_copied) fresh += bands_[band].pages();
    if (!bands_[band].is_recurrent || block == length / page_slots) continue;
    // Nothing else marks a state as used, since the sequence gets a copy.
    if (!pages.empty()) tree_.touch(*shortcut.match.whole[block], band);
    if (disk_) disk_->refresh(std::array{entry_of(shortcut.prefixes, aim.tokens, band, block)});
  }
  for (const PageId page : held) pool_.share(page);
  free_pages(fresh);

  std::vector<std::optional<PageTable>> tables(tracks_);
  for (const size_t index : bands_for(aim)) {
    const Band& band = bands_[index];
    const size_t first = band.is_recurrent ? 0 : band.first_block(extent_at(aim, length));
    for (const size_t track : band.tracks) tables[track] = {.first = first};
  }
  bool good = true;
  for (auto& [index, block, pages, is_copied] : shortcut.sources) {
    const Band& band = bands_[index];
    if (pages.empty()) {
      while (pages.size() < band.pages()) pages.push_back(held.emplace_back(pool_.take()));
      // Even after a damaged file, so that all the others are deleted and written again.
      good &= disk_->load(entry_of(shortcut.prefixes, aim.tokens, index, block), pages);
    } else if (is_copied) {
      for (PageId& page : pages) page = held.emplace_back(pool_.take_copy(page));
    }
    for (size_t i = 0; i < pages.size(); ++i)
      tables[band.tracks[i / band.pages_a_track]]->pages.push_back(pages[i]);
  }
  if (good) sequence.jump(aim.tokens.first(length), std::move(tables), !aim.held_from);
  for (const PageId page : held) pool_.give_back(page);
  return good;
}

// All but the recurrent states.
std::vector<PrefixCache::Part> PrefixCache::slot_parts(const Sequence& sequence, Extent extent,
                                                       bool with_partial) const {
  std::vector<Part> parts;
  for (size_t index = 0; index < bands_.size(); ++index) {
    const Band& band = bands_[index];
    if (band.is_recurrent) continue;
    const bool takes_partial = with_partial && band.depth != Band::Depth::held;
    const size_t end = (band.length(extent) + (takes_partial ? page_slots - 1 : 0)) / page_slots;
    for (size_t block = sequence.table(band.tracks[0]).first; block < end; ++block) {
      std::vector<PageId> pages = band.pages_of(sequence, block);
      if (!pages.empty()) parts.push_back({block, index, std::move(pages)});
    }
  }
  return parts;
}

void PrefixCache::remember(const Owner& owner, const Sequence& sequence,
                           std::optional<size_t> snapshot) {
  std::vector<Part> parts = slot_parts(sequence, sequence.extent(), false);
  std::vector<PageId> copies;
  for (size_t index = 0; index < bands_.size(); ++index) {
    const Band& band = bands_[index];
    if (!band.is_recurrent || band.length(sequence.extent()) != snapshot ||
        band.pages() > pool_.available())
      continue;
    free_pages(band.pages());
    const size_t block = band.first_block(sequence.extent());
    parts.push_back({block, index, band.pages_of(sequence, block)});
    for (PageId& page : parts.back().pages) page = copies.emplace_back(pool_.take_copy(page));
  }
  keep(owner, sequence.tokens(), std::move(parts));
  for (const PageId page : copies) pool_.give_back(page);
}

void PrefixCache::inherit(const Owner& owner, const Sequence& sequence, Extent extent) {
  // Part of a block is of use only with every layer, and is matched only after a whole prompt.
  const bool with_partial = extent.tokens == extent.exact && extent.tokens >= owner.prompt_tokens;
  std::vector<Part> parts = slot_parts(sequence, extent, with_partial);
  for (size_t index = 0; index < bands_.size(); ++index) {
    const Band& band = bands_[index];
    const size_t length = band.length(extent);
    const size_t block = band.first_block(extent);
    if (band.is_recurrent && length > 0 && (with_partial || length % page_slots == 0))
      parts.push_back({block, index, band.pages_of(sequence, block)});
  }
  keep(owner, std::span(sequence.tokens()).first(extent.tokens), std::move(parts));
}

void PrefixCache::keep(const Owner& owner, std::span<const Token> tokens, std::vector<Part> parts) {
  if (parts.empty()) return;
  std::ranges::sort(parts, {}, [](const Part& part) { return std::pair(part.block, part.band); });
  if (disk_) save(owner.salt, tokens, parts);
  tokens = tokens.first(std::min(tokens.size(), (parts.back().block + 1) * page_slots));
  const std::vector<PrefixTree::Block*> path = tree_.insert(owner.salt, tokens);
  for (const size_t end : {owner.prompt_tokens, tokens.size()}) {
    if (end <= tokens.size() && end % page_slots > 0)
      PrefixTree::mark_ending(*path[end / page_slots], end % page_slots);
  }
  // Backwards, so that a prefix is evicted from its end.
  for (Part& part : std::views::reverse(parts))
    tree_.keep(*path[part.block], part.band, std::move(part.pages));
}

void PrefixCache::save(Digest salt, std::span<const Token> tokens, std::span<const Part> parts) {
  const std::vector<Digest> prefixes = disk_->prefixes(tokens, salt);
  std::vector<DiskCache::Entry> entries;
  size_t total = 0;
  bool good = true;
  for (const auto& [block, band, pages] : parts) {
    if (block == prefixes.size()) break;
    entries.push_back(entry_of(prefixes, tokens, band, block));
    total += pages.size();
    // What lies beyond the folder's limit would be written and deleted again at every call.
    good = good && total <= disk_->capacity() && disk_->save(entries.back(), pages);
  }
  disk_->refresh(entries);
}

void PrefixCache::free_pages(size_t count) {
  while (count > 0 && (pool_.free() < count || pool_.spare() > spare_limit_)) tree_.evict();
}

void PrefixCache::shrink(size_t spare_pages) {
  if (pool_.resident() <= pool_.in_use() + spare_pages) return;
  while (pool_.spare() > spare_pages) tree_.evict();
  tree_.compact();
  pool_.release_free();
}

}  // namespace sluice
