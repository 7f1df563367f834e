#include "cpu/cache.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "base/math.h"
#include "base/sizes.h"

namespace sluice::cpu {

static_assert(page_slots == cache_page_slots);

namespace {

// From the weights of one query's segments, which lie `stride` apart.
void write_shares(std::span<const SegmentWeights> weights, size_t stride, float sink,
                  std::span<float> shares) {
  std::vector<float> tops;
  for (size_t i = 0; i < weights.size(); i += stride) tops.push_back(weights[i].top);
  const size_t pages = std::min(shares.size(), tops.size() * segment_pages);
  tops.push_back(sink);
  std::vector<float> fades(tops.size());
  exponentials(tops, std::ranges::max(tops), 1, fades);
  double total = fades.back();
  for (size_t page = 0; page < pages; ++page) {
    const size_t segment = page / segment_pages;
    shares[page] = weights[segment * stride].pages[page % segment_pages] * fades[segment];
    total += shares[page];
  }
  for (float& share : shares) share = static_cast<float>(share / total);
}

}  // namespace

// The work of one Attention node, cut into tiles of one sequence's rows under one KV head.
class Cache::AttentionPass {
 public:
  AttentionPass(Cache& cache, const KvShape& shape, const QueryHeads& heads,
                std::span<const AttentionRow> rows)
      : cache_(cache),
        shape_(shape),
        layout_(cache.head_layout(shape)),
        group_(heads.count / shape.heads),
        state_floats_(layout_.padded_dim + lanes),
        heads_(heads) {
    const size_t rows_a_tile = std::max<size_t>(1, tile_queries / group_);
    while (!rows.empty()) {
      size_t count = 1;
      while (count < std::min(rows_a_tile, rows.size()) && rows[count].table == rows[0].table &&
             !rows[0].picks && !rows[count].picks)
        ++count;
      for (size_t head = 0; head < shape.heads; ++head) tiles_.push_back({rows.first(count), head});
      rows = rows.subspan(count);
    }
    // Tiles of one head follow each other while its keys are in the processor's caches.
    std::ranges::sort(tiles_, {},
                      [](const Tile& tile) { return std::pair(tile.head, tile.rows.data()); });
  }

  void run() {
    const bool few =
        tiles_.size() < 8 * cache_.pool_.threads() &&
        std::ranges::all_of(tiles_, [](const Tile& tile) { return tile.rows.size() == 1; });
    few ? run_by_segment() : run_by_tile();
  }

  Work work() const {
    Work work;
    for (const Tile& tile : tiles_) {
      double seen = 0;
      for (const AttentionRow& row : tile.rows) {
        seen = last_slot(tile, row) + 1 - shape_.first_visible(row.slot);
        work.flops += 4 * seen * group_ * layout_.dim;
      }
      work.bytes += seen * 2 * layout_.values_offset / page_slots;
    }
    return work;
  }

 private:
  // Enough that a segment, once fetched, serves many; a multiple of every kernel's tile.
  static constexpr size_t tile_queries = 96;

  struct Tile {
    std::span<const AttentionRow> rows;
    size_t head;
  };

  // What a row has picked counts as a shorter sequence, which is the whole one if it picked all.
  static size_t last_slot(const Tile& tile, const AttentionRow& row) {
    if (!row.picks) return row.slot;
    const size_t earlier = row.picks->heads[tile.head].size() - 1;
    return earlier * row.picks->run_slots + row.slot % row.picks->run_slots;
  }

  const std::byte* holding(const Tile& tile, size_t slot) const {
    return cache_.head(layout_, tile.rows[0].table->page_of(slot), tile.head);
  }

  PickedSegment picked_strips(const Tile& tile, size_t index) const {
    const Picks& picks = *tile.rows[0].picks;
    const size_t last = last_slot(tile, tile.rows[0]);
    PickedSegment segment{.slots = std::min(segment_slots, last + 1 - index * segment_slots)};
    for (size_t i = 0; i < std::size(segment.strips); ++i) {
      const size_t at = std::min(index * segment_slots + i * lanes, last);
      const size_t slot =
          picks.heads[tile.head][at / picks.run_slots] * picks.run_slots + at % picks.run_slots;
      segment.strips[i] = {holding(tile, slot), slot % page_slots / lanes};
    }
    return segment;
  }

  Segment gathered_slots(const Tile& tile, size_t index, size_t thread) const {
    auto picked = std::span(tile.rows[0].picks->heads[tile.head]).subspan(index * segment_slots);
    picked = picked.first(std::min(segment_slots, picked.size()));
    Segment segment{.first_slot = index * segment_slots};
    Buffer& gathered = cache_.gathered_[thread];
    gathered.reserve(segment_pages * 2 * layout_.values_offset);
    for (size_t i = 0; i < picked.size(); ++i) {
      std::byte* page = gathered.data() + i / page_slots * 2 * layout_.values_offset;
      cache_.kernels_.copy_slot(layout_, holding(tile, picked[i]), picked[i] % page_slots, page,
                                i % page_slots);
      segment.pages[i / page_slots] = page;
    }
    return segment;
  }

  size_t first_segment(const Tile& tile) const {
    return shape_.first_visible(tile.rows.front().slot) / segment_slots;
  }
  static size_t end_segment(const Tile& tile) {
    return last_slot(tile, tile.rows.back()) / segment_slots + 1;
  }
  size_t tile_floats(const Tile& tile) const { return tile.rows.size() * group_ * state_floats_; }
  size_t offset_in_row(const Tile& tile, size_t member) const {
    return (tile.head * group_ + member) * layout_.dim;
  }

  void attend(const Tile& tile, size_t index, float* states, size_t thread) const {
    const AttentionRow& first = tile.rows[0];
    if (first.picks && first.picks->run_slots > 1) {
      cache_.kernels_.attend_picked(layout_, picked_strips(tile, index), heads_.scale,
                                    first.queries + offset_in_row(tile, 0), group_, states);
      return;
    }
    const Segment segment = first.picks ? gathered_slots(tile, index, thread)
                                        : cache_.segment(layout_, *first.table, tile.head, index);
    std::array<Query, tile_queries> queries;
    size_t count = 0;
    const auto flush = [&] {
      cache_.kernels_.attend(layout_, segment, heads_.scale, queries.data(),
                             std::exchange(count, 0));
    };
    for (const AttentionRow& row : tile.rows) {
      const size_t begin = shape_.first_visible(row.slot);
      const size_t last = last_slot(tile, row);
      const bool sees = last >= segment.first_slot && begin < segment.first_slot + segment_slots;
      for (size_t member = 0; sees && member < group_; ++member) {
        queries[count++] = {row.queries + offset_in_row(tile, member), begin, last + 1,
                            states + member * state_floats_};
        if (count == queries.size()) flush();
      }
      states += group_ * state_floats_;
    }
    flush();
  }

  void finish(const Tile& tile, const float* states) const {
    for (const AttentionRow& row : tile.rows) {
      for (size_t member = 0; member < group_; ++member, states += state_floats_) {
        cache_.kernels_.finish_state(layout_, states, heads_.sink(tile.head * group_ + member),
                                     row.out + offset_in_row(tile, member));
      }
    }
  }

  void run_by_tile() {
    cache_.pool_.run(tiles_.size(), [&](size_t task, size_t thread) {
      // Backwards, so that the last tasks are the earliest rows, which have the least to read.
      const Tile& tile = tiles_[tiles_.size() - 1 - task];
      Buffer& states = cache_.states_[thread];
      states.reserve(tile_floats(tile) * sizeof(float));
      std::fill_n(states.floats(), tile_floats(tile), 0.0f);
      for (size_t i = first_segment(tile); i < end_segment(tile); ++i)
        attend(tile, i, states.floats(), thread);
      finish(tile, states.floats());
    });
  }

  // Decoding one sequence has fewer tiles than threads can share evenly. Each segment gets a state
  // of its own, and merging them afterwards is the arithmetic that run_by_tile() does as it goes.
  void run_by_segment() {
    std::vector<std::pair<const Tile*, size_t>> tasks;
    for (const Tile& tile : tiles_) {
      for (size_t i = first_segment(tile); i < end_segment(tile); ++i) tasks.emplace_back(&tile, i);
    }
    const size_t floats = group_ * state_floats_;
    cache_.segment_states_.reserve(std::bit_ceil(tasks.size()) * floats * sizeof(float));
    float* states = cache_.segment_states_.floats();
    cache_.pool_.run(tasks.size(), [&](size_t task, size_t thread) {
      std::fill_n(states + task * floats, floats, 0.0f);
      attend(*tasks[task].first, tasks[task].second, states + task * floats, thread);
    });
    for (const Tile& tile : tiles_) {
      const size_t end = (end_segment(tile) - first_segment(tile)) * floats;
      for (size_t later = floats; later < end; later += state_floats_) {
        cache_.kernels_.merge_states(layout_, states + later, states + later % floats);
      }
      finish(tile, states);
      states += end;
    }
  }

  Cache& cache_;
  const KvShape& shape_;
  HeadLayout layout_;
  size_t group_;  // query heads to a KV head
  size_t state_floats_;
  QueryHeads heads_;
  std::vector<Tile> tiles_;
};

Cache::Cache(const Graph& graph, const ExecutorSettings& settings, const Kernels& kernels,
             ThreadPool& pool)
    : kernels_(kernels),
      pool_(pool),
      format_(settings.kv),
      layout_(page_layout(graph, settings.kv)),
      residual_width_(graph.residual_width()),
      pages_(settings.pages * layout_.bytes),
      states_(pool.threads()),
      gathered_(pool.threads()) {}

std::byte* Cache::page(PageId id) const {
  invariant(id * layout_.bytes < pages_.size(), "a page lies outside the cache");
  return pages_.data() + id * layout_.bytes;
}

HeadLayout Cache::head_layout(const KvShape& shape) const {
  return {format_, shape.head_dim, padded_head_dim(format_, shape.head_dim),
          page_head_bytes(format_, shape.head_dim)};
}

Segment Cache::segment(const HeadLayout& layout, const PageTable& table, size_t head,
                       size_t index) const {
  Segment segment{.first_slot = index * segment_slots};
  for (size_t i = 0; i < segment_pages; ++i) {
    const size_t number = index * segment_pages + i;
    if (number < table.first || number >= table.end()) continue;
    segment.pages[i] = this->head(layout, table.pages[number - table.first], head);
  }
  return segment;
}

float* Cache::held(const HeldRow& row) const {
  invariant(row.index < layout_.held_rows, "a held row lies outside its page");
  return reinterpret_cast<float*>(page(row.page)) + row.index * residual_width_;
}

void Cache::store(const KvShape& shape, const float* keys, const float* values, PageId id,
                  size_t slot) const {
  const HeadLayout layout = head_layout(shape);
  for (size_t head = 0; head < shape.heads; ++head) {
    kernels_.store_kv(layout, keys + head * layout.dim, values + head * layout.dim,
                      slot % page_slots, this->head(layout, id, head));
  }
}

void Cache::load(const KvShape& shape, PageId id, std::span<float> slots) const {
  const HeadLayout layout = head_layout(shape);
  const size_t width = shape.heads * layout.dim;
  for (size_t i = 0; i < slots.size() / (2 * layout.dim); ++i) {
    float* key = &slots[i / shape.heads * 2 * width + i % shape.heads * layout.dim];
    kernels_.load_kv(layout, head(layout, id, i % shape.heads), i / shape.heads, key, key + width);
  }
}

Cache::Work Cache::attend(const KvShape& shape, const QueryHeads& heads,
                          std::span<const AttentionRow> rows) {
  AttentionPass pass(*this, shape, heads, rows);
  pass.run();
  return pass.work();
}

std::vector<float> Cache::attention_by_slot(const KvShape& shape, const QueryHeads& heads,
                                            const AttentionRow& row) const {
  const HeadLayout layout = head_layout(shape);
  const size_t first = shape.first_visible(row.slot);
  std::vector<float> mean(row.slot + 1);
  std::vector<float> products(round_up(mean.size(), page_slots));
  std::vector<float> weights(mean.size() - first);
  for (size_t h = 0; h < heads.count; ++h) {
    for (size_t slot = first / page_slots * page_slots; slot <= row.slot; slot += page_slots) {
      kernels_.key_products(layout,
                            head(layout, row.table->page_of(slot), h / (heads.count / shape.heads)),
                            row.queries + h * layout.dim, &products[slot]);
    }
    const auto seen = std::span(products).subspan(first, weights.size());
    const float sink = heads.sink(h) / heads.scale;
    const float top = std::max(std::ranges::max(seen), sink);
    float sunk = 0;
    const double total = exponentials(seen, top, heads.scale, weights) +
                         exponentials({&sink, 1}, top, heads.scale, {&sunk, 1});
    kernels_.add_scaled(weights.data(), static_cast<float>(1 / total / heads.count), weights.size(),
                        &mean[first]);
  }
  return mean;
}

void Cache::weigh(const KvShape& shape, const QueryHeads& heads, std::span<const AttentionRow> rows,
                  std::vector<float>& shares) const {
  invariant(!shape.window, "a window's attention is weighed");
  constexpr size_t tile_rows = 48;
  const HeadLayout layout = head_layout(shape);
  const PageTable& table = *rows[0].table;
  const size_t pages = table.end();
  const size_t start = shares.size();
  shares.resize(start + rows.size() * heads.count * pages);
  const size_t tiles = ceil_div(rows.size(), tile_rows);
  pool_.run(heads.count * tiles, [&](size_t task, size_t) {
    const size_t head = task / tiles;
    const size_t first = task % tiles * tile_rows;
    const size_t count = std::min(tile_rows, rows.size() - first);
    std::vector<Query> queries;
    queries.reserve(count);
    for (const AttentionRow& row : rows.subspan(first, count))
      queries.push_back({row.queries + head * layout.dim, 0, row.slot + 1});
    const size_t segments = ceil_div(queries.back().end, segment_slots);
    std::vector<SegmentWeights> weights(segments * count, {.top = -INFINITY});
    for (size_t i = 0, blind = 0; i < segments; ++i) {
      while (queries[blind].end <= i * segment_slots) ++blind;
      kernels_.weigh(layout, segment(layout, table, head / (heads.count / shape.heads), i),
                     heads.scale, &queries[blind], count - blind, &weights[i * count + blind]);
    }
    for (size_t r = 0; r < count; ++r)
      write_shares(std::span(weights).subspan(r), count, heads.sink(head),
                   {&shares[start + ((first + r) * heads.count + head) * pages], pages});
  });
}

}  // namespace sluice::cpu
