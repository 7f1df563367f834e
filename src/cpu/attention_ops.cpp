#include "cpu/attention_ops.h"

#include "cpu/picker.h"
#include "memory/picking.h"

namespace sluice::cpu {

AttentionOps::AttentionOps(const Graph& graph, const ExecutorSettings& settings,
                           const Weights& weights, const Frame& frame, Cache& cache,
                           const Kernels& kernels, ThreadPool& pool)
    : graph_(graph),
      weights_(weights),
      frame_(frame),
      cache_(cache),
      kernels_(kernels),
      pool_(pool),
      profile_(settings.profile) {
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    if (graph.layers[i].index) indices_.try_emplace(i, graph, i, settings.kv, cache, kernels);
    if (!graph.layers[i].recurrent) glimpsed_layer_ = i;
  }
  if (!settings.selector) return;
  mirror_.emplace(graph, settings, [&cache](std::span<const IndexMirror::Transfer> transfers) {
    for (const auto& [page, offset, to, bytes] : transfers)
      std::copy_n(cache.page(page) + offset, bytes, to);
  });
}

void AttentionOps::begin_step(const Batch& batch) {
  if (mirror_) mirror_->begin_step(batch);
  shares.clear();
  glimpses.clear();
  picks_.clear();
}

void AttentionOps::apply(const StoreKv&, NodeId id) {
  const size_t layer = layer_of(id);
  frame_.each_row([&](const Row& row) {
    cache_.store(graph_.layers[layer].cache, input(id, 0, row), input(id, 1, row), row.page(layer),
                 row.slot(layer));
  });
}

void AttentionOps::apply(const BoundKeys&, NodeId id) {
  const size_t layer = layer_of(id);
  frame_.each_row(
      [&](const Row& row) { index_of(id).bound_keys(row.page(layer), row.slot(layer)); });
}

void AttentionOps::apply(const PoolPage&, NodeId id) {
  const size_t layer = layer_of(id);
  pool_.run(index_of(id).shape.heads, [&](size_t head, size_t) {
    for (const Row& row : frame_.rows())
      index_of(id).pool_page(row.page(layer), row.slot(layer), head, input(id, 0, row),
                             frame_.out(id, row));
  });
}

void AttentionOps::apply(const StoreIndex&, NodeId id) {
  const size_t layer = layer_of(id);
  frame_.each_row([&](const Row& row) {
    index_of(id).store_index(row.page(layer), row.slot(layer), input(id, 0, row));
  });
}

void AttentionOps::apply(const Pick& op, NodeId id) {
  const size_t layer = layer_of(id);
  const std::vector<NodeId>& inputs = graph_.nodes[id].inputs;
  std::vector<PickRow> rows;
  rows.reserve(frame_.rows().size());
  for (const Row& row : frame_.rows()) {
    const float* weights = inputs.size() > 1 ? input(id, 1, row) : nullptr;
    const IndexShape& shape = index_of(id).shape;
    if (mirror_ && must_pick(op, shape, row.slot(layer)) &&
        mirror_->takes(row, layer, frame_.rows().size())) {
      const Timed timed(profile_, MemoryStep::score, "offload");
      picks_[row.in_batch] = {shape.entry_slots,
                              mirror_->pick(id, row, input(id, 0, row), weights)};
      continue;
    }
    rows.push_back(
        {input(id, 0, row), weights, &row.table(layer), row.slot(layer), &picks_[row.in_batch]});
  }
  Picker(op, graph_.nodes[inputs[0]].width, index_of(id), kernels_, pool_).run(rows, profile_);
}

void AttentionOps::apply(const Attention& op, NodeId id) {
  const size_t layer = layer_of(id);
  const KvShape& shape = graph_.layers[layer].cache;
  const QueryHeads heads{graph_.nodes[id].width / shape.head_dim, op.scale,
                         op.sinks ? weights_.vector(*op.sinks) : nullptr};
  std::erase_if(picks_, [](const auto& row) { return row.second.heads.empty(); });
  Timed timed(profile_, picks_.empty() ? MemoryStep::model : MemoryStep::apply, "attention");
  std::vector<AttentionRow> rows;
  rows.reserve(frame_.rows().size());
  for (const Row& row : frame_.rows()) {
    const PageTable& table = row.table(layer);
    const size_t slot = shape.looks_ahead ? row.group->layers[layer].slots.back() : row.slot(layer);
    invariant(
        shape.first_visible(slot) / page_slots >= table.first && slot / page_slots < table.end(),
        "a row sees a slot that has no page");
    const auto picks = picks_.find(row.in_batch);
    rows.push_back({input(id, 0, row), &table, slot, frame_.out(id, row),
                    picks == picks_.end() ? nullptr : &picks->second});
    if (!row.is_last()) continue;
    if (row.group->glimpse == Glimpse::attention && layer == glimpsed_layer_)
      glimpses[row.group] = cache_.attention_by_slot(shape, heads, rows.back());
    if (const size_t count = row.group->rows(); row.group->weighed) {
      cache_.weigh(shape, heads, std::span(rows).last(count), shares[row.group]);
      rows.resize(rows.size() - count);
    }
  }
  const Cache::Work work = cache_.attend(shape, heads, rows);
  timed.flops = work.flops;
  timed.bytes = work.bytes;
  picks_.clear();
}

void AttentionOps::fill_page(size_t layer, PageId page, std::span<const float> slots) {
  touch(page);
  const size_t width = slots.size() / page_slots;
  for (size_t slot = 0; slot < page_slots; ++slot) {
    const float* keys = &slots[slot * width];
    cache_.store(graph_.layers[layer].cache, keys, keys + width / 2, page, slot);
  }
  const auto found = indices_.find(layer);
  if (found == indices_.end()) return;
  const PageIndex& index = found->second;
  std::vector<float> entries(index.shape.heads * index.shape.width);
  for (size_t slot = index.shape.entry_slots - 1; slot < page_slots;
       slot += index.shape.entry_slots) {
    for (size_t i = 0; i < entries.size(); ++i)
      entries[i] = slots[(slot * width + i) % slots.size()];
    index.store_index(page, slot, entries.data());
  }
}

}  // namespace sluice::cpu
