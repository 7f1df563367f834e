#pragma once

#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "runtime/batch.h"

namespace sluice {

// Hands out the lowest free page first, so that the cache's resident part stays as small as the
// most that was ever in use.
class PagePool {
 public:
  explicit PagePool(size_t capacity) : capacity_(capacity) {}

  size_t capacity() const { return capacity_; }
  size_t in_use() const { return never_used_ - returned_.size(); }

  PageId take();
  void give_back(PageId page) { returned_.push(page); }

 private:
  size_t capacity_;
  PageId never_used_ = 0;
  std::priority_queue<PageId, std::vector<PageId>, std::greater<>> returned_;
};

// The tokens that one sequence has in the cache, and their pages in each layer.
class Sequence {
 public:
  Sequence(const Graph& graph, PagePool& pool)
      : graph_(graph), pool_(pool), tables_(graph.layers.size()) {}
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence() { truncate(0); }

  const std::vector<Token>& tokens() const { return tokens_; }
  const PageTable& table(size_t layer) const { return tables_[layer]; }

  // Makes room for more tokens and describes their rows, which the caller must then run. Pages
  // that no later row can see go back to the pool.
  RowGroup extend(std::span<const Token> tokens, size_t logit_rows);

  // Keeps the first `length` tokens, or none if a window has let go of what they would need.
  void truncate(size_t length);

 private:
  const Graph& graph_;
  PagePool& pool_;
  std::vector<Token> tokens_;
  std::vector<PageTable> tables_;
};

}  // namespace sluice
