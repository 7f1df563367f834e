#include "engine/page_pool.h"

#include "base/error.h"

namespace sluice {

PageId PagePool::take() {
  invariant(free() > 0, "the cache has run out of pages");
  if (returned_.empty()) {
    returned_.push(holders_.size());
    holders_.emplace_back();
  }
  const PageId page = returned_.top();
  returned_.pop();
  share(page);
  return page;
}

PageId PagePool::take_copy(PageId original) {
  const PageId page = take();
  store_.copy_page(original, page);
  return page;
}

void PagePool::share(PageId page) {
  if (holders_[page].sequences++ == 0) ++in_use_;
}

void PagePool::give_back(PageId page) {
  if (--holders_[page].sequences == 0) --in_use_;
  free_if_unheld(page);
}

void PagePool::set_cached(PageId page, bool cached) {
  holders_[page].cache = cached;
  free_if_unheld(page);
}

PageId PagePool::moved_down(PageId page) {
  if (page < in_use_ + spare() || is_in_use(page) || returned_.empty() || returned_.top() > page)
    return page;
  const PageId copy = take_copy(page);
  set_cached(copy, true);
  give_back(copy);
  set_cached(page, false);
  return copy;
}

void PagePool::release_free() {
  while (!holders_.empty() && holders_.back().sequences == 0 && !holders_.back().cache)
    holders_.pop_back();
  decltype(returned_) below;
  for (; !returned_.empty() && returned_.top() < holders_.size(); returned_.pop())
    below.push(returned_.top());
  returned_ = std::move(below);
  store_.release_pages(holders_.size());
}

void PagePool::free_if_unheld(PageId page) {
  if (!is_in_use(page) && !holders_[page].cache) returned_.push(page);
}

}  // namespace sluice
