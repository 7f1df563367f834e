#pragma once

#include "cuda/script.h"
#include "runtime/executor.h"
#include "runtime/index_mirror.h"

namespace sluice::cuda {

// The bytes of the cache's pages, and the ways in which they leave the GPU and enter it.
class Cache {
 public:
  Cache(const Graph& graph, const ExecutorSettings& settings, Gpu& gpu);

  const PageLayout& layout() const { return layout_; }
  std::byte* page(PageId id) const;
  std::byte* held(const HeldRow& row) const;
  CacheView view(size_t layer) const;
  IndexView index(size_t layer) const;

  // Null if the GPU makes its own picks.
  IndexMirror* mirror() { return mirror_ ? &*mirror_ : nullptr; }

  // These are the executor's, of the same names.
  void import_page(PageId id, std::span<const std::byte> from);
  void fill_page(size_t layer, PageId id, std::span<const float> slots);
  void read_page(size_t layer, PageId id, std::span<float> slots) const;

 private:
  void send(std::span<const IndexMirror::Transfer> transfers);
  std::byte* reached(std::byte* place) const;

  const Graph& graph_;
  Gpu& gpu_;
  Format format_;
  PageLayout layout_;
  size_t pages_;
  Memory memory_;
  Script errands_;  // which may run in the middle of a step
  std::optional<IndexMirror> mirror_;
  std::vector<std::pair<std::span<std::byte>, Memory>> peer_windows_;
};

void write_store(Script& script, const Store& task, size_t rows);
void write_bounds(Script& script, const Bound& task, size_t rows);

}  // namespace sluice::cuda
