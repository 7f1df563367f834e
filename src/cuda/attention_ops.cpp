#include "cuda/attention_ops.h"

#include "memory/picking.h"

namespace sluice::cuda {
namespace {

// Sizes that follow the context grow by so many slots at a time, which is how long a graph lasts.
constexpr size_t growth_slots = 1024;

// Fewer warps than this leave a large GPU idle, so their segments are shared out.
constexpr size_t enough_warps = 1024;
constexpr size_t most_state_bytes = size_t{128} << 20;

constexpr size_t tile_queries = 16;

}  // namespace

AttentionOps::AttentionOps(const Graph& graph, Gpu& gpu, Cache& cache, Frame& frame, Script& script)
    : graph_(graph), gpu_(gpu), cache_(cache), frame_(frame), script_(script) {
  for (size_t i = 0; i < graph.layers.size(); ++i) {
    if (!graph.layers[i].recurrent) glimpsed_layer_ = i;
  }
}

void AttentionOps::begin_step() {
  shares.clear();
  glimpses.clear();
  tables_.clear();
  picks_.clear();
}

const uint32_t* AttentionOps::pages_of(const RowGroup& group, size_t layer) {
  const auto [known, is_new] = tables_.try_emplace({&group, layer});
  if (is_new)
    known->second = script_.put(group.layers[layer].table.pages, growth_slots / page_slots);
  return known->second;
}

const CachedRow* AttentionOps::cached(std::span<const BatchRow> rows, size_t layer) {
  std::vector<CachedRow> list;
  list.reserve(rows.size());
  for (const BatchRow& row : rows) {
    const PageTable& table = row.table(layer);
    invariant(
        graph_.layers[layer].cache.first_visible(row.slot(layer)) / page_slots >= table.first &&
            row.slot(layer) / page_slots < table.end(),
        "a row sees a slot that has no page");
    const auto picks = picks_.find(row.in_batch);
    list.push_back({pages_of(*row.group, layer), static_cast<uint32_t>(table.first),
                    static_cast<uint32_t>(row.in_batch), static_cast<uint32_t>(row.slot(layer)),
                    picks == picks_.end() ? nullptr : picks->second});
  }
  return script_.put(list);
}

void AttentionOps::apply(const StoreKv&, NodeId id) {
  const size_t layer = layer_of(id);
  write_store(
      script_,
      {cache_.view(layer), cached(frame_.rows(), layer), frame_.input(id, 0), frame_.input(id, 1)},
      frame_.rows().size());
}

void AttentionOps::apply(const BoundKeys&, NodeId id) {
  const size_t layer = layer_of(id);
  write_bounds(script_, {cache_.index(layer), cached(frame_.rows(), layer)}, frame_.rows().size());
}

void AttentionOps::pick_elsewhere(const BatchRow& row, NodeId id) {
  script_.pause_for([this, row, id, picks = picks_.at(row.in_batch)] {
    const NodeId input = graph_.nodes[id].inputs[0];
    std::vector<float> values(graph_.nodes[input].width);
    gpu_.copy(values.data(), frame_.at(input, row), values.size() * sizeof(float));
    std::vector<uint32_t> all;
    for (const std::vector<uint32_t>& head : cache_.mirror()->pick(id, row, values.data(), nullptr))
      all.insert(all.end(), head.begin(), head.end());
    gpu_.copy(picks, all.data(), all.size() * sizeof(uint32_t));
  });
}

void AttentionOps::apply(const Pick& op, NodeId id) {
  const size_t layer = layer_of(id);
  const IndexShape& shape = graph_.layers[layer].index.value();
  picked_ = op.budget / strip_slots;
  std::vector<BatchRow> own;
  size_t longest = 0;
  for (const BatchRow& row : frame_.rows()) {
    if (!must_pick(op, shape, row.slot(layer))) continue;
    picks_[row.in_batch] = script_.scratch<uint32_t>(shape.heads * picked_);
    if (cache_.mirror() && cache_.mirror()->takes(row, layer, frame_.rows().size())) {
      pick_elsewhere(row, id);
    } else {
      own.push_back(row);
      longest = std::max(longest, row.slot(layer) + 1);
    }
  }
  const size_t stride = round_up(longest, growth_slots) / strip_slots;
  const Score score{cache_.index(layer),
                    cached(own, layer),
                    frame_.input(id, 0),
                    static_cast<uint32_t>(
                        vector_count(op, shape, graph_.nodes[graph_.nodes[id].inputs[0]].width)),
                    static_cast<uint32_t>(op.first_kept),
                    static_cast<uint32_t>(op.last_kept),
                    static_cast<uint32_t>(stride),
                    script_.scratch<uint64_t>(own.size() * shape.heads * stride)};
  script_.launch(score, {ceil_div(stride, Script::usual_threads), shape.heads, own.size()});
  script_.launch(Select{score, picked_}, {own.size(), shape.heads}, Select::threads);
}

Queries AttentionOps::queries(std::span<const BatchRow> rows, NodeId id) {
  const size_t layer = layer_of(id);
  const KvShape& shape = graph_.layers[layer].cache;
  const size_t group = graph_.nodes[id].width / shape.head_dim / shape.heads;
  std::vector<QueryTile> tiles;
  for (size_t r = 0; r < rows.size(); ++r) {
    const bool joins = r > 0 && rows[r].group == rows[r - 1].group &&
                       !picks_.contains(rows[r].in_batch) && !picks_.contains(rows[r - 1].in_batch);
    for (size_t member = 0; member < group; ++member) {
      if ((member == 0 && !joins) || tiles.back().count == tile_queries)
        tiles.push_back({static_cast<uint32_t>(r * group + member), 0});
      ++tiles.back().count;
    }
  }
  return {cache_.view(layer),
          cached(rows, layer),
          script_.put(tiles),
          static_cast<uint32_t>(tiles.size()),
          frame_.input(id, 0),
          static_cast<uint32_t>(group),
          static_cast<uint32_t>(std::min<size_t>(shape.window.value_or(UINT32_MAX), UINT32_MAX)),
          picks_.empty() ? 0 : picked_,
          std::get<Attention>(graph_.nodes[id].op).scale};
}

void AttentionOps::attend(std::span<const BatchRow> rows, NodeId id) {
  const size_t layer = layer_of(id);
  Attend task{queries(rows, id), 1, nullptr, frame_.at(id)};
  const Queries& all = task.queries;
  size_t seen = 0;
  for (const BatchRow& row : rows) {
    seen = std::max(
        seen, picks_.contains(row.in_batch) ? size_t{picked_} * strip_slots : row.slot(layer) + 1);
  }
  // A tile's windows may begin anywhere in a segment.
  seen = std::min(seen, size_t{all.window} + segment_slots + tile_queries);
  const size_t segments = round_up(seen, growth_slots) / segment_slots;
  const size_t slices = ceil_div(all.cache.steps, slice_steps);
  const size_t floats = rows.size() * all.group * all.cache.heads * segments * task.state_floats();
  if (seen > segment_slots && all.tile_count * all.cache.heads * slices < enough_warps &&
      floats * sizeof(float) <= most_state_bytes) {
    task.spans = segments;
    task.states = script_.scratch<float>(floats);
  }
  const size_t warps = Queries::warps(all.cache.format);
  script_.launch(task, {ceil_div(all.tile_count * task.spans, warps), all.cache.heads, slices},
                 warps * warp_lanes);
  if (!task.states) return;
  script_.launch(MergeStates{task}, {rows.size() * all.group, all.cache.heads},
                 round_up(all.cache.dim, warp_lanes));
}

AttentionOps::Report AttentionOps::weigh(std::span<const BatchRow> rows, NodeId id,
                                         size_t unit_slots, size_t units) {
  const Queries all = queries(rows, id);
  const size_t heads = all.cache.heads * all.group;
  const size_t count = rows.size() * heads * units;
  const Weigh task{all, static_cast<uint32_t>(rows.back().slot(layer_of(id)) / segment_slots + 1),
                   static_cast<uint32_t>(unit_slots), static_cast<uint32_t>(units),
                   script_.result(count)};
  const size_t warps = Queries::warps(all.cache.format);
  script_.launch(task, {ceil_div(all.tile_count * task.segments, warps), all.cache.heads},
                 warps * warp_lanes);
  script_.launch(ShareOut{task}, {rows.size(), heads}, warp_lanes);
  return {task.out, count, heads};
}

void AttentionOps::apply(const Attention&, NodeId id) {
  const size_t layer = layer_of(id);
  const std::span<const BatchRow> rows = frame_.rows();
  std::vector<BatchRow> attending;
  std::ranges::copy_if(rows, std::back_inserter(attending),
                       [](const BatchRow& row) { return !row.group->weighed; });
  if (!attending.empty()) attend(attending, id);
  picks_.clear();
  for (size_t end = 1; end <= rows.size(); ++end) {
    const BatchRow& row = rows[end - 1];
    if (!row.is_last()) continue;
    if (row.group->weighed) {
      shares[row.group] =
          weigh(rows.first(end).last(row.group->rows()), id, page_slots, row.table(layer).end());
    }
    if (row.group->glimpse == Glimpse::attention && layer == glimpsed_layer_)
      glimpses[row.group] = weigh({&row, 1}, id, 1, row.slot(layer) + 1);
  }
}

}  // namespace sluice::cuda
