#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "cpu/kernels/kernels.h"
#include "runtime/executor.h"
#include "runtime/footprint.h"

namespace sluice::cpu {

// For each KV head, the rising runs of slots that a row attends to.
struct Picks {
  size_t run_slots = 1;  // or a multiple of a strip's, and then the last run is the row's own
  std::vector<std::vector<uint32_t>> heads;
};

// One row's part in an Attention node.
struct AttentionRow {
  const float* queries;
  const PageTable* table;  // the same for rows of one sequence, which are neighbours
  size_t slot;
  float* out;
  const Picks* picks = nullptr;
};

struct QueryHeads {
  size_t count;
  float scale;
  const float* sinks = nullptr;  // as in Attention

  float sink(size_t head) const { return sinks ? sinks[head] : -INFINITY; }
};

// The bytes of the cache's pages, and attention over them.
class Cache {
 public:
  Cache(const Graph& graph, const ExecutorSettings& settings, const Kernels& kernels,
        ThreadPool& pool);

  const PageLayout& layout() const { return layout_; }
  std::byte* page(PageId id) const;
  float* held(const HeldRow& row) const;
  void release_pages(PageId first) { pages_.release_from(first * layout_.bytes); }
  void store(const KvShape& shape, const float* keys, const float* values, PageId id,
             size_t slot) const;
  // As HostExecutor::read_page().
  void load(const KvShape& shape, PageId id, std::span<float> slots) const;
  HeadLayout head_layout(const KvShape& shape) const;
  std::byte* head(const HeadLayout& layout, PageId id, size_t head) const {
    return page(id) + 2 * head * layout.values_offset;
  }

  struct Work {
    double flops = 0;
    double bytes = 0;
  };
  Work attend(const KvShape& shape, const QueryHeads& heads, std::span<const AttentionRow> rows);

  // What Glimpse::attention describes. Slots before the window get zero.
  std::vector<float> attention_by_slot(const KvShape& shape, const QueryHeads& heads,
                                       const AttentionRow& row) const;

  // For rows of one sequence, appends what Executor::attention_shares() describes.
  void weigh(const KvShape& shape, const QueryHeads& heads, std::span<const AttentionRow> rows,
             std::vector<float>& shares) const;

 private:
  class AttentionPass;
  Segment segment(const HeadLayout& layout, const PageTable& table, size_t head,
                  size_t index) const;

  const Kernels& kernels_;
  ThreadPool& pool_;
  Format format_;
  PageLayout layout_;
  size_t residual_width_;
  Buffer pages_;
  std::vector<Buffer> states_;  // these two for each thread
  std::vector<Buffer> gathered_;
  Buffer segment_states_;
};

}  // namespace sluice::cpu
