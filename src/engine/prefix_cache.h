#pragma once

#include "engine/disk_cache.h"
#include "engine/prefix_tree.h"
#include "engine/sequence.h"

namespace sluice {

// Lets a sequence skip what any other has read, from memory or from disk.
class PrefixCache {
 public:
  // A way ahead for a sequence. It holds until the next call of take() or free_pages().
  struct Shortcut {
    size_t length = 0;      // of the sequence afterwards
    size_t pages = 0;       // that must be available
    size_t disk_pages = 0;  // that will be read
    bool goes_on = false;   // the disk has more than was allowed
    PrefixTree::Match match;
    std::vector<Digest> prefixes;
  };

  // Spare pages beyond `spare_limit` are dropped when pages are next needed. `disk` may be null.
  PrefixCache(const Graph& graph, PagePool& pool, PageStore& store, size_t spare_limit,
              DiskCache* disk);

  // The furthest that `sequence` can go in `tokens`, which begin with its own, by reading about
  // `disk_pages` at most.
  Shortcut find(const Sequence& sequence, std::span<const Token> tokens, size_t disk_pages) const;

  // False, with the sequence as it was, if a file was damaged.
  bool take(const Shortcut& shortcut, Sequence& sequence, std::span<const Token> tokens);

  // Keeps the pages of the first `length` tokens, which must have been run. If they end inside a
  // block, the sequence may not be extended afterwards.
  void remember(const Sequence& sequence, size_t length);

  // So many pages must be available.
  void free_pages(size_t count);

 private:
  struct Band {
    KvShape shape;
    std::vector<size_t> layers;

    size_t first_block(size_t length) const { return shape.first_visible(length) / page_slots; }
  };

  std::vector<PageId> pages_of(const Sequence& sequence, size_t band, size_t block) const;
  std::vector<PageId> in_memory(const Sequence& sequence, const Shortcut& shortcut, size_t band,
                                size_t block) const;
  size_t furthest_block(const Sequence& sequence, std::span<const Token> tokens, size_t disk_pages,
                        Shortcut& shortcut) const;
  template <class Visit>
  void each_part(size_t length, Visit visit) const;
  void save(const Sequence& sequence, size_t blocks);

  PagePool& pool_;
  PageStore& store_;
  size_t spare_limit_;
  DiskCache* disk_;
  size_t layers_;
  std::vector<Band> bands_;
  PrefixTree tree_;
};

}  // namespace sluice
