#include "engine/prefix_tree.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"

namespace sluice {
namespace {

std::vector<Token> next_block(std::span<const Token>& tokens) {
  const auto block = tokens.first(std::min(page_slots, tokens.size()));
  tokens = tokens.subspan(block.size());
  return {block.begin(), block.end()};
}

// The root has a child for each salt, which holds no pages.
std::vector<Token> key_of(Digest salt) {
  const auto words = std::bit_cast<std::array<Token, sizeof salt / sizeof(Token)>>(salt);
  return {words.begin(), words.end()};
}

using Block = PrefixTree::Block;

Block* child_of(Block& parent, std::vector<Token> key) {
  const auto [place, is_new] = parent.children.try_emplace(std::move(key));
  if (is_new) place->second = std::make_unique<Block>(Block{.parent = &parent, .place = place});
  return place->second.get();
}

std::vector<Token> start_of(const Block& block, size_t tokens) {
  const auto start = std::span(block.place->first).first(tokens);
  return {start.begin(), start.end()};
}

void forget_endings(const Block& block) {
  auto& endings = block.parent->endings;
  for (size_t tokens = 1; tokens < page_slots; ++tokens) {
    const auto ending =
        block.ends_after[tokens] ? endings.find(start_of(block, tokens)) : endings.end();
    if (ending != endings.end() && ending->second == &block) endings.erase(ending);
  }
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

PrefixTree::Match PrefixTree::match(Digest salt, std::span<const Token> tokens, size_t most) const {
  Match match;
  const auto salted = root_.children.find(key_of(salt));
  if (salted == root_.children.end()) return match;
  for (const Block* at = salted->second.get(); most > 0; most -= page_slots) {
    std::vector<Token> wanted = next_block(tokens);
    const auto child = wanted.size() == page_slots ? at->children.find(wanted) : at->children.end();
    if (child != at->children.end() && most >= page_slots) {
      at = match.whole.emplace_back(child->second.get());
      continue;
    }
    if (child != at->children.end()) match.partial = child->second.get();
    while (!match.partial && !wanted.empty()) {
      if (const auto ending = at->endings.find(wanted); ending != at->endings.end()) {
        match.partial = ending->second;
      } else {
        wanted.pop_back();
      }
    }
    match.partial_tokens = std::min(wanted.size(), most);
    break;
  }
  return match;
}

std::vector<PrefixTree::Block*> PrefixTree::insert(Digest salt, std::span<const Token> tokens) {
  std::vector<Block*> path;
  for (Block* at = child_of(root_, key_of(salt)); !tokens.empty(); at = path.back())
    path.push_back(child_of(*at, next_block(tokens)));
  return path;
}

void PrefixTree::mark_ending(Block& block, size_t tokens) {
  block.ends_after.set(tokens);
  block.parent->endings[start_of(block, tokens)] = &block;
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

void PrefixTree::compact() {
  for (Part& part : by_age_) {
    for (PageId& page : part.pages) page = pool_.moved_down(page);
  }
}

void PrefixTree::drop(std::list<Part>::iterator part) {
  for (const PageId page : part->pages) pool_.set_cached(page, false);
  Block* block = part->block;
  block->parts.erase(part->band);
  by_age_.erase(part);
  while (block->parent && block->parts.empty() && block->children.empty()) {
    forget_endings(*block);
    const auto place = block->place;
    block = block->parent;
    block->children.erase(place);
  }
}

}  // namespace sluice
