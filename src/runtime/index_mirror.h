#pragma once

#include <list>

#include "memory/selector.h"
#include "runtime/demand.h"
#include "runtime/executor.h"

namespace sluice {

// Runs an executor's Pick nodes on a selector, and keeps the selector's copy of the index up to
// date with the cache's pages. An executor knows no sequences, so a copy is recognised by its
// pages.
class IndexMirror {
 public:
  struct Transfer {
    PageId page;
    size_t offset;
    std::byte* to;
    size_t bytes;
  };
  using Sender = std::function<void(std::span<const Transfer>)>;

  IndexMirror(const Graph& graph, const ExecutorSettings& settings, Sender send);
  IndexMirror(const IndexMirror&) = delete;
  IndexMirror& operator=(const IndexMirror&) = delete;
  ~IndexMirror();

  // One of these must hear of every change to a page.
  void touch(PageId page) { stamps_.at(page) = ++clock_; }
  void begin_step(const Batch& batch);

  bool takes(const BatchRow& row, size_t layer, size_t rows) const {
    return selector_.pays(row.slot(layer) + 1, rows);
  }

  // For each index head, the rising entries that the row attends to.
  std::vector<std::vector<uint32_t>> pick(NodeId id, const BatchRow& row, const float* queries,
                                          const float* weights);

 private:
  struct SentPage {
    uint64_t stamp = 0;
    size_t entries = 0;
  };

  // One sequence's index in one layer.
  struct Copy {
    size_t layer;
    std::vector<EntrySelector::ListId> heads;
    std::vector<SentPage> pages;
  };

  Copy& copy_for(size_t layer, const PageTable& table);
  void drop_oldest();
  void update(Copy& copy, const PageTable& table, size_t entries);

  const Graph& graph_;
  Format kv_;
  EntrySelector& selector_;
  Sender send_;
  std::vector<uint64_t> stamps_;  // for each page: a number that no other contents have had
  uint64_t clock_ = 0;
  std::list<Copy> copies_;  // the last used first
};

}  // namespace sluice
