#pragma once

#include "engine/bands.h"
#include "engine/disk_cache.h"
#include "engine/prefix_tree.h"

namespace sluice {

// Lets a sequence skip what any other has read, from memory or from disk. It holds only pages that
// no selection has touched.
class PrefixCache {
 public:
  // The request for which a sequence is read.
  struct Owner {
    Digest salt;
    std::span<const Token> tokens;  // its prompt, and its answer so far
    size_t prompt_tokens;
  };

  // What a sequence wants to skip ahead in.
  struct Aim {
    Owner owner;
    std::span<const Token> tokens;  // the owner's first, which begin with the sequence's own
    // If set, only the shallow layers, with the rows from this token on held at the cut.
    std::optional<size_t> held_from;
    size_t disk_pages = SIZE_MAX;  // to read at once, roughly
  };

  // A way ahead for a sequence. It holds until the next call of take() or free_pages().
  struct Shortcut {
    struct Source {
      size_t band;
      size_t block;
      std::vector<PageId> pages;  // empty if they are on disk
      bool is_copied;             // since the sequence will write to them
    };

    std::optional<size_t> length;  // of the sequence afterwards; nothing if it would gain nothing
    size_t pages = 0;              // that must be available
    size_t disk_pages = 0;         // that will be read
    bool goes_on = false;          // the disk has more than was allowed
    size_t known = 0;              // the length that it would have, but for recurrent states
    PrefixTree::Match match;
    std::vector<Digest> prefixes;
    std::vector<Source> sources;
  };

  // Spare pages beyond `spare_limit` are dropped when pages are next needed. `disk` may be null.
  PrefixCache(const Graph& graph, PagePool& pool, size_t spare_limit, DiskCache* disk);

  Shortcut find(const Sequence& sequence, const Aim& aim) const;

  // False, with the sequence as it was, if a file was damaged.
  bool take(Shortcut shortcut, Sequence& sequence, const Aim& aim);

  // Keeps the sequence's whole blocks. Recurrent states that are at `snapshot` tokens are copied.
  void remember(const Owner& owner, const Sequence& sequence, std::optional<size_t> snapshot);

  // Keeps all that had been run when it had this extent. It may not be extended afterwards.
  void inherit(const Owner& owner, const Sequence& sequence, Extent extent);

  // So many pages must be available.
  void free_pages(size_t count);
  // Keeps at most so many spare pages, and releases the memory of the rest.
  void shrink(size_t spare_pages);

 private:
  struct Part {
    size_t block;
    size_t band;
    std::vector<PageId> pages;
  };

  std::vector<size_t> bands_for(const Aim& aim) const;
  std::vector<PageId> in_memory(const Sequence& sequence, const Shortcut& shortcut, size_t band,
                                size_t block) const;
  size_t furthest_block(const Sequence& sequence, const Aim& aim, Shortcut& shortcut) const;
  size_t partial_tokens(const Aim& aim, const Shortcut& shortcut) const;
  void set_sources(const Sequence& sequence, const Aim& aim, size_t length,
                   Shortcut& shortcut) const;
  std::vector<Part> slot_parts(const Sequence& sequence, Extent extent, bool with_partial) const;
  void keep(const Owner& owner, std::span<const Token> tokens, std::vector<Part> parts);
  void save(Digest salt, std::span<const Token> tokens, std::span<const Part> parts);

  PagePool& pool_;
  size_t spare_limit_;
  DiskCache* disk_;
  size_t tracks_;
  bool pools_pages_;  // what PoolPage keeps is of no use to a row before the last
  std::vector<Band> bands_;
  PrefixTree tree_;
};

}  // namespace sluice
