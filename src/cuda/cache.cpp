#include "cuda/cache.h"

#include "cuda/kernels/cache_page.h"

namespace sluice::cuda {

static_assert(slots_a_page == page_slots);

void write_store(Script& script, const Store& task, size_t rows) {
  script.launch(task, {rows, task.cache.heads, 2},
                round_up(task.cache.steps * step_dims, warp_lanes));
}

void write_bounds(Script& script, const Bound& task, size_t rows) {
  const CacheView& cache = task.index.cache;
  script.launch(task, {rows, cache.heads}, round_up(2 * cache.dim, warp_lanes));
}

Cache::Cache(const Graph& graph, const ExecutorSettings& settings, Gpu& gpu)
    : graph_(graph),
      gpu_(gpu),
      format_(settings.kv),
      layout_(page_layout(graph, settings.kv)),
      pages_(settings.pages),
      memory_(allocate_for("the cache", gpu, pages_ * layout_.bytes)),
      errands_(gpu) {
  if (!settings.selector) return;
  mirror_.emplace(graph, settings, std::bind_front(&Cache::send, this));
  for (const std::span<std::byte> window : settings.selector->peer_windows())
    peer_windows_.emplace_back(window, gpu.reach(window));
}

std::byte* Cache::page(PageId id) const {
  invariant(id < pages_, "a page lies outside the cache");
  return memory_.get() + id * layout_.bytes;
}

std::byte* Cache::held(const HeldRow& row) const {
  invariant(row.index < layout_.held_rows, "a held row lies outside its page");
  return page(row.page) + row.index * graph_.residual_width() * sizeof(float);
}

CacheView Cache::view(size_t layer) const {
  const KvShape& shape = graph_.layers[layer].cache;
  return {memory_.get(),
          layout_.bytes,
          page_head_bytes(format_, shape.head_dim),
          format_,
          static_cast<uint32_t>(shape.heads),
          static_cast<uint32_t>(shape.head_dim),
          static_cast<uint32_t>(padded_head_dim(format_, shape.head_dim) / step_dims)};
}

IndexView Cache::index(size_t layer) const {
  const IndexLayout layout(graph_, layer, format_);
  invariant(layout.entries == page_strips, "an entry of bounds is not a strip of keys");
  return {view(layer), layout.entries_offset, layout.steps_offset,
          static_cast<uint32_t>(layout.entry_bytes), graph_.scores_in_floats()};
}

void Cache::import_page(PageId id, std::span<const std::byte> from) {
  gpu_.copy(page(id), from.data(), from.size());
  if (mirror_) mirror_->touch(id);
}

void Cache::fill_page(size_t layer, PageId id, std::span<const float> slots) {
  if (graph_.layers[layer].recurrent) return import_page(id, std::vector<std::byte>(layout_.bytes));
  if (mirror_) mirror_->touch(id);
  // A slot's keys and its values are then two rows of one buffer.
  const auto write = [&] {
    const float* values = errands_.put(std::vector(slots.begin(), slots.end()));
    const uint32_t* table = errands_.put(std::vector{id});
    std::vector<CachedRow> list(page_slots);
    for (uint32_t slot = 0; slot < page_slots; ++slot) list[slot] = {table, 0, 2 * slot, slot};
    const CachedRow* rows = errands_.put(list);
    write_store(errands_, {view(layer), rows, values, values + slots.size() / page_slots / 2},
                page_slots);
    if (graph_.layers[layer].index) write_bounds(errands_, {index(layer), rows}, page_slots);
  };
  errands_.perform(write, false);
}

void Cache::read_page(size_t layer, PageId id, std::span<float> slots) const {
  std::vector<std::byte> bytes(layout_.bytes);
  gpu_.copy(bytes.data(), page(id), bytes.size());
  const CacheView cache = view(layer);
  for (size_t i = 0; i < slots.size(); ++i) {
    const size_t head = i / cache.dim;
    const auto side = static_cast<Side>(head / cache.heads % 2);
    slots[i] = cached_value(cache, &bytes[cache.side_offset(head % cache.heads, side)], side,
                            head / cache.heads / 2, i % cache.dim);
  }
}

std::byte* Cache::reached(std::byte* place) const {
  for (const auto& [window, memory] : peer_windows_) {
    if (!std::less()(place, window.data()) && std::less()(place, window.data() + window.size()))
      return memory.get() + (place - window.data());
  }
  throw std::logic_error("an entry's place is in no window of its selector");
}

// Straight to the board, or else through the host.
void Cache::send(std::span<const IndexMirror::Transfer> transfers) {
  const bool is_direct = !peer_windows_.empty();
  std::vector<const float*> staged;
  const auto write = [&] {
    std::vector<Copy::Piece> pieces;
    staged.clear();
    for (const auto& [id, offset, to, bytes] : transfers) {
      float* stage = is_direct ? nullptr : errands_.result(ceil_div(bytes, sizeof(float)));
      staged.push_back(stage);
      pieces.push_back({page(id) + offset,
                        is_direct ? reached(to) : reinterpret_cast<std::byte*>(stage), bytes});
    }
    errands_.launch(Copy{errands_.put(pieces)}, {pieces.size()}, warp_lanes);
  };
  errands_.perform(write, false);
  for (size_t i = 0; !is_direct && i < transfers.size(); ++i)
    std::memcpy(transfers[i].to, errands_.fetched(staged[i], 1).data(), transfers[i].bytes);
}

}  // namespace sluice::cuda
