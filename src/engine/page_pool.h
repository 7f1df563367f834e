#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "runtime/executor.h"

namespace sluice {

// The page numbers. A page is in use while a sequence holds it, spare while only the prefix cache
// does, and otherwise free.
class PagePool {
 public:
  PagePool(PageStore& store, size_t capacity) : store_(store), capacity_(capacity) {}

  const PageLayout& layout() const { return store_.layout(); }
  size_t capacity() const { return capacity_; }
  size_t in_use() const { return in_use_; }
  size_t available() const { return capacity_ - in_use_; }
  size_t free() const { return capacity_ - holders_.size() + returned_.size(); }
  size_t spare() const { return available() - free(); }
  bool is_in_use(PageId page) const { return holders_[page].sequences > 0; }

  // The lowest free page, so that the resident part stays as small as the most that was ever held.
  PageId take();
  PageId take_copy(PageId original);
  void share(PageId page);
  void give_back(PageId page);
  void set_cached(PageId page, bool cached);

  // Pages that have been written, and so take memory.
  size_t resident() const { return holders_.size(); }
  // The new place of a spare page, which moves down if it stands in the way of release_free().
  PageId moved_down(PageId page);
  // Gives the system the memory of the free pages above the last that is held.
  void release_free();

 private:
  struct Holders {
    uint32_t sequences = 0;
    bool cache = false;
  };

  void free_if_unheld(PageId page);

  PageStore& store_;
  size_t capacity_;
  size_t in_use_ = 0;
  std::vector<Holders> holders_;  // of each page that was ever taken
  std::priority_queue<PageId, std::vector<PageId>, std::greater<>> returned_;
};

}  // namespace sluice
