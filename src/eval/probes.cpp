#include "eval/probes.h"

#include <numeric>

#include "base/random.h"
#include "base/stopwatch.h"
#include "graph/builder.h"
#include "plan/cost.h"

namespace sluice {
namespace {

constexpr float epsilon = 1e-5f;

// A last layer that does nothing gives every other one a place where its rows can leave.
template <class Body>
Graph stack(size_t width, size_t count, Body body) {
  Builder builder;
  Value x = builder.embed("table", Rig::max_rows, width);
  for (const Scope& layer : builder.layers("layers", count + 1)) {
    const Value normed = layer.rms_norm("norm", x, epsilon);
    x = layer.index() < count ? body(layer, x, normed) : normed;
  }
  Graph graph = builder.finish(builder.linear("head", x, panel_rows), 0);
  for (Weight& weight : graph.weights) {
    if (weight.is_matrix() && !weight.stays_f32) weight.format = Format::q8_0;
  }
  return graph;
}

Value feed_forward(const Scope& layer, Value x, size_t hidden) {
  const Value gates = layer.linear("gate", x, hidden);
  return layer.linear("down", gate(Activation::silu, gates, layer.linear("up", x, hidden)),
                      x.width());
}

Value self_attention(const Scope& layer, Value x, size_t heads, const KvShape& cache) {
  const Rotary rotary{std::vector(cache.head_dim / 2, 0.01f)};
  const Value queries = layer.linear("queries", x, heads * cache.head_dim);
  const Value keys = layer.linear("keys", x, cache.heads * cache.head_dim);
  const Value values = layer.linear("values", x, cache.heads * cache.head_dim);
  const Value turned_queries = rope(rotary, queries, cache.head_dim);
  const Value turned_keys = rope(rotary, keys, cache.head_dim);
  return layer.linear("output", attend(turned_queries, turned_keys, values, cache, {0.1f}),
                      x.width());
}

}  // namespace

Graph product_layers(std::span<const Format> formats) {
  Graph graph = stack(1536, 2 * formats.size(), [](const Scope& layer, Value x, Value normed) {
    return x + feed_forward(layer, normed, 3584);
  });
  for (Weight& weight : graph.weights) {
    if (weight.is_matrix() && weight.layer) weight.format = formats[*weight.layer / 2];
  }
  return graph;
}

Graph narrow_layers(size_t count) {
  return stack(384, count, [](const Scope& layer, Value x, Value normed) {
    x = x + self_attention(layer, normed, 6, {2, 64});
    return x + feed_forward(layer, layer.rms_norm("second_norm", x, epsilon), 1024);
  });
}

Graph attention_layers(size_t count) {
  return stack(64, count, [](const Scope& layer, Value x, Value normed) {
    return x + (layer.index() % 2 == 0 ? self_attention(layer, normed, 6, {2, 128})
                                       : self_attention(layer, normed, 12, {4, 64}));
  });
}

Graph recurrent_layers(size_t count) {
  return stack(64, count, [](const Scope& layer, Value x, Value normed) {
    const RecurrentShape shape{12, 12, 128, 128, 4};
    const Value mixed = layer.linear("mixed", normed, shape.channels());
    const Value rates = layer.linear("rates", normed, shape.value_heads);
    return x +
           layer.linear("output", layer.delta_rule("rule", mixed, rates, rates, shape), x.width());
  });
}

// The first pages hold the rows that enter, and then those that leave.
Rig::Rig(Graph graph, Format kv, size_t depth, size_t threads, const ExecutorFactory& factory)
    : graph_(std::move(graph)), kv_(kv), depth_(depth) {
  const PageLayout layout = page_layout(graph_, kv);
  held_rows_ = layout.held_rows;
  PageId pages = ceil_div(2 * max_rows, held_rows_);
  for (const Layer& layer : graph_.layers) {
    const size_t slots = layer.cache.heads > 0 ? depth + max_rows : 0;
    std::vector<PageId>& table = tables_.emplace_back().pages;
    table.resize(layer.recurrent ? layout.state_pages : ceil_div(slots, page_slots));
    for (PageId& page : table) page = pages++;
  }
  executor_ = factory(graph_, {kv, pages, max_rows, threads});

  for (size_t layer = 0; layer < tables_.size(); ++layer) {
    const KvShape& shape = graph_.layers[layer].cache;
    std::vector<float> slots(page_slots * 2 * shape.heads * shape.head_dim);
    for (size_t i = 0; i < slots.size(); ++i) slots[i] = random_signed(layer, i);
    for (const PageId page : tables_[layer].pages) executor_->fill_page(layer, page, slots);
  }
  RowGroup embedding = group_of(max_rows);
  embedding.end = graph_.layers[0].begin;
  embedding.tokens.resize(max_rows);
  std::iota(embedding.tokens.begin(), embedding.tokens.end(), 0);
  embedding.held_out = held(0, max_rows);
  executor_->run({{embedding}});
}

RowGroup Rig::group_of(size_t rows) const {
  RowGroup group{.positions = std::vector<uint32_t>(rows)};
  std::iota(group.positions.begin(), group.positions.end(), depth_);
  for (const PageTable& table : tables_) group.layers.push_back({group.positions, table});
  return group;
}

std::vector<HeldRow> Rig::held(size_t first, size_t rows) const {
  std::vector<HeldRow> places;
  for (size_t i = first; i < first + rows; ++i)
    places.push_back({static_cast<PageId>(i / held_rows_), static_cast<uint32_t>(i % held_rows_)});
  return places;
}

double Rig::measured_seconds(LayerRange layers, size_t rows) {
  Batch batch{{group_of(rows)}};
  RowGroup& group = batch.groups[0];
  group.begin = graph_.layers[layers.begin].begin;
  group.end = graph_.layers[layers.end].begin;
  group.held_in = held(0, rows);
  group.held_out = held(max_rows, rows);
  const Stopwatch watch;
  executor_->run(batch);
  return watch.seconds();
}

double Rig::predicted_seconds(LayerRange layers, size_t rows,
                              const plan::Hardware& hardware) const {
  double seconds = 0;
  for (NodeId id = graph_.layers[layers.begin].begin; id < graph_.layers[layers.end].begin; ++id) {
    const Node& node = graph_.nodes[id];
    const plan::Rows step{.each = static_cast<double>(rows),
                          .slots = plan::mean_visible_slots(graph_, node, depth_, depth_ + rows)};
    seconds += plan::cost_of(row_work(graph_, node), step, kv_, hardware).seconds();
  }
  return seconds;
}

}  // namespace sluice
