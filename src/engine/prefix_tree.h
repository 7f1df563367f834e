#pragma once

#include <bitset>
#include <list>
#include <map>
#include <memory>
#include <span>

#include "base/digest.h"
#include "engine/page_pool.h"

namespace sluice {

// The pages of token sequences that were read before, in blocks of one page's slots. A block's
// pages are kept and dropped a band of layers at a time, since a window needs only the last few
// blocks of a prefix.
//
// Part of a block matches only where an earlier prompt or answer ended. If any part did, a client
// could guess another's prompt a token at a time, by watching how much of each guess is reused.
class PrefixTree {
 public:
  struct Block;
  struct Part {
    Block* block;
    size_t band;
    std::vector<PageId> pages;
  };
  struct Block {
    using Children = std::map<std::vector<Token>, std::unique_ptr<Block>>;

    Block* parent = nullptr;
    Children::iterator place;  // in the parent
    Children children;
    std::map<size_t, std::list<Part>::iterator> parts;  // by band
    // The starts of its children at which a prompt or an answer ended.
    std::map<std::vector<Token>, const Block*> endings;
    std::bitset<page_slots> ends_after;  // so many of its own tokens

    // Empty if they are gone.
    std::span<const PageId> pages(size_t band) const;
  };
  struct Match {
    std::vector<const Block*> whole;
    const Block* partial = nullptr;  // the next block, of which `partial_tokens` match
    size_t partial_tokens = 0;
  };

  explicit PrefixTree(PagePool& pool) : pool_(pool) {}
  PrefixTree(const PrefixTree&) = delete;
  PrefixTree& operator=(const PrefixTree&) = delete;
  ~PrefixTree();

  // Of the first `most` tokens. Sequences with different salts share nothing.
  Match match(Digest salt, std::span<const Token> tokens, size_t most) const;

  // The blocks of `tokens`, made where they are missing. The last must then be given pages.
  std::vector<Block*> insert(Digest salt, std::span<const Token> tokens);
  // A prompt or an answer ended after so many of the block's tokens, which are not all 64.
  static void mark_ending(Block& block, size_t tokens);

  // Marks a part as just used. If the block lacks it, it gets `pages`.
  void keep(Block& block, size_t band, std::vector<PageId> pages);

  void touch(const Block& block, size_t band);

  // Frees the spare part that was used longest ago. There must be one.
  void evict();
  // Moves the spare pages together, so that the memory above them can be released.
  void compact();

 private:
  void drop(std::list<Part>::iterator part);

  PagePool& pool_;
  Block root_;
  std::list<Part> by_age_;
};

}  // namespace sluice
