#include "engine/prefix_tree.h"

#include <algorithm>

#include "base/error.h"

namespace sluice {
namespace {

std::vector<Token> next_block(std::span<const Token>& tokens) {
  const auto block = tokens.first(std::min(page_slots, tokens.size()));
  tokens = tokens.subspan(block.size());
  return {block.begin(), block.end()};
}

}  // namespace

std::span<const PageId> PrefixTree::Block::pages(size_t band) const {
  const auto part = parts.find(band);
  if (part == parts.end()) return {};
  return part->second->pages;
}

// Block by block, since destructors would recurse once for each block of a long prompt.
PrefixTree::~PrefixTree() {
  while (!by_age_.empty()) drop(by_age_.begin());
}

PrefixTree::Match PrefixTree::match(std::span<const Token> tokens) const {
  Match match;
  for (const Block* at = &root_; !tokens.empty();) {
    const std::vector<Token> wanted = next_block(tokens);
    const auto after = at->children.lower_bound(wanted);
    if (after != at->children.end() && after->first == wanted && wanted.size() == page_slots) {
      at = match.whole.emplace_back(after->second.get());
      continue;
    }
    // In sorted order, the longest common prefix is with a neighbour.
    const auto consider = [&](const auto& child) {
      const size_t common = std::ranges::mismatch(wanted, child.first).in1 - wanted.begin();
      if (common <= match.partial_tokens) return;
      match.partial = child.second.get();
      match.partial_tokens = common;
    };
    if (after != at->children.end()) consider(*after);
    if (after != at->children.begin()) consider(*std::prev(after));
    break;
  }
  return match;
}

std::vector<PrefixTree::Block*> PrefixTree::insert(std::span<const Token> tokens) {
  std::vector<Block*> path;
  for (Block* at = &root_; !tokens.empty(); at = path.back()) {
    const auto [place, is_new] = at->children.try_emplace(next_block(tokens));
    if (is_new) place->second = std::make_unique<Block>(Block{.parent = at, .place = place});
    path.push_back(place->second.get());
  }
  return path;
}

void PrefixTree::touch(const Block& block, size_t band) {
  by_age_.splice(by_age_.end(), by_age_, block.parts.at(band));
}

void PrefixTree::keep(Block& block, size_t band, std::vector<PageId> pages) {
  if (block.parts.contains(band)) return touch(block, band);
  for (const PageId page : pages) pool_.set_cached(page, true);
  block.parts[band] = by_age_.insert(by_age_.end(), {&block, band, std::move(pages)});
}

void PrefixTree::evict() {
  invariant(pool_.spare() > 0, "there is no page to evict");
  while (pool_.is_in_use(by_age_.front().pages[0]))
    by_age_.splice(by_age_.end(), by_age_, by_age_.begin());
  drop(by_age_.begin());
}

void PrefixTree::drop(std::list<Part>::iterator part) {
  for (const PageId page : part->pages) pool_.set_cached(page, false);
  Block* block = part->block;
  block->parts.erase(part->band);
  by_age_.erase(part);
  while (block->parent && block->parts.empty() && block->children.empty()) {
    const auto place = block->place;
    block = block->parent;
    block->children.erase(place);
  }
}

}  // namespace sluice
