#pragma once

#include <span>
#include <vector>

#include "engine/page_pool.h"

namespace sluice {

// The tokens that one sequence has in the cache, and their pages in each layer. It may share whole
// pages with others, but a page that is still being filled is its own.
class Sequence {
 public:
  Sequence(const Graph& graph, PagePool& pool)
      : graph_(graph), pool_(pool), tables_(graph.layers.size()) {}
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence();

  const std::vector<Token>& tokens() const { return tokens_; }
  const PageTable& table(size_t layer) const { return tables_[layer]; }

  size_t pages_to_extend(size_t rows) const;

  // Makes room for more tokens and describes their rows, which the caller must then run.
  RowGroup extend(std::span<const Token> tokens, size_t logit_rows);

  void clear() { jump({}, std::vector<PageTable>(tables_.size())); }

  // Lets go of the pages that no later row can see.
  void slide_windows();

  // Becomes a sequence of `tokens`, which `tables` already hold. It takes its own share of them.
  void jump(std::span<const Token> tokens, std::vector<PageTable> tables);

 private:
  void give_back_all();

  const Graph& graph_;
  PagePool& pool_;
  std::vector<Token> tokens_;
  std::vector<PageTable> tables_;
};

}  // namespace sluice
