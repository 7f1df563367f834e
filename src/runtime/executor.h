#pragma once

#include <memory>
#include <span>

#include "runtime/footprint.h"

namespace sluice {

class EntrySelector;
class Profile;
class Ranks;
class ThreadPool;

struct ExecutorSettings {
  Format kv = Format::f16;
  size_t pages = 0;
  size_t max_rows = 0;  // in a batch
  size_t threads = 1;
  Profile* profile = nullptr;
  ThreadPool* pool = nullptr;         // to work on, in place of `threads` of its own
  EntrySelector* selector = nullptr;  // for Pick nodes
  Ranks* ranks = nullptr;             // for Gather nodes
};

// The bytes of the cache's pages, in the executor's own layout.
class PageStore {
 public:
  virtual ~PageStore() = default;

  virtual const PageLayout& layout() const = 0;
  virtual void export_page(PageId page, std::span<std::byte> into) const = 0;
  virtual void import_page(PageId page, std::span<const std::byte> from) = 0;

  virtual void copy_page(PageId from, PageId to) {
    const auto bytes = std::make_unique_for_overwrite<std::byte[]>(layout().bytes);
    export_page(from, {bytes.get(), layout().bytes});
    import_page(to, {bytes.get(), layout().bytes});
  }
  // Lets the system have the memory of every page from `first` on. They may be written again.
  virtual void release_pages(PageId /*first*/) {}
};

// Runs a graph. It owns the weights and the cache's bytes; its caller owns the page numbers.
class Executor : public PageStore {
 public:
  // The logits of the rows that want them, in the batch's order. They last until the next call.
  virtual std::span<const float> run(const Batch& batch) = 0;

  // For the weighed rows of the last batch, in its order: for each row, each head and each page of
  // the layer, the share of the head's attention that falls on that page.
  virtual std::span<const float> attention_shares() const = 0;

  // For each group of the last batch that asked for one, in its order.
  virtual std::span<const std::vector<float>> glimpses() const = 0;

  // Stores keys and values that no row computed, so that a benchmark can start at a depth. `slots`
  // has, for each slot of the page, the keys of all heads and then their values. A recurrent layer
  // has no slots, and its page is cleared.
  virtual void fill_page(size_t layer, PageId page, std::span<const float> slots) = 0;
};

// One whose cache can be handed to an executor with another layout.
class HostExecutor : public Executor {
 public:
  // As fill_page() takes them, but only the page's first slots, as many as there is room for.
  virtual void read_page(size_t layer, PageId page, std::span<float> slots) const = 0;
};

}  // namespace sluice
