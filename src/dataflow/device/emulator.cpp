#include "dataflow/device/emulator.h"

#include <algorithm>
#include <cstring>

#include "base/thread_pool.h"
#include "dataflow/device/design_executor.h"
#include "dataflow/support.h"
#include "dataflow/weight_rows.h"

namespace sluice::dataflow {
namespace {

// A value's rows, one after another.
using Rows = std::vector<Fixed>;

struct Store {
  const Graph& graph;
  size_t key_width;
  ThreadPool pool;
  std::map<WeightId, std::vector<WeightBlock>> matrices;
  std::map<WeightId, std::vector<Fixed>> vectors;
  mutable std::map<PageId, std::vector<Short>> pages;

  std::span<Short> page(PageId id) const {
    return pages.try_emplace(id, page_slots * 2 * key_width).first->second;
  }
};

// One node, for all rows of a group.
struct Evaluator {
  Store& store;
  const RowGroup& group;
  const Node& node;
  const std::map<NodeId, Rows>& values;

  const Rows& input(size_t i = 0) const { return values.at(node.inputs[i]); }

  // `other` is repeated.
  static Rows combined(Rows rows, const Rows& other, Fixed (*combine)(Fixed, Fixed)) {
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = combine(rows[i], other[i % other.size()]);
    return rows;
  }

  template <class Change>
  static Rows by_runs(Rows rows, size_t run, const Change& change) {
    for (size_t at = 0; at < rows.size(); at += run) change(std::span(rows).subspan(at, run));
    return rows;
  }

  Rows normalised(Rows rows, WeightId weight, float epsilon) const {
    const Rows& factors = store.vectors.at(weight);
    return combined(by_runs(std::move(rows), factors.size(), Normalising(factors.size(), epsilon)),
                    factors, multiplied);
  }

  std::span<Short> slot(size_t index) const {
    return store.page(group.layers[node.layer.value()].table.page_of(index))
        .subspan(index % page_slots * 2 * store.key_width, 2 * store.key_width);
  }

  Rows operator()(const Add&) const { return combined(input(0), input(1), added); }
  Rows operator()(const RmsNorm& op) const { return normalised(input(), op.weight, op.epsilon); }

  Rows operator()(const LayerNorm& op) const {
    return combined(
        normalised(by_runs(input(), node.width, Centring(node.width)), op.weight, op.epsilon),
        store.vectors.at(op.bias), added);
  }

  Rows operator()(const OneOf<Activate, Gate> auto& op) const {
    Rows rows = input();
    for (Fixed& x : rows) x = activated(gate_curve(op.activation), x);
    return node.inputs.size() == 1 ? rows : combined(rows, input(1), multiplied);
  }

  Rows operator()(const Linear& op) const {
    constexpr size_t outputs_a_task = 64;
    std::vector<CodeBlock> codes;
    for (size_t at = 0; at < input().size(); at += block_values)
      codes.push_back(quantised(std::span(input()).subspan(at).first<block_values>()));
    const size_t blocks = store.graph.weights[op.weight].columns / block_values;
    const size_t count = codes.size() / blocks;
    const std::span<const WeightBlock> matrix = store.matrices.at(op.weight);
    Rows rows(count * node.width);
    store.pool.run(ceil_div(node.width, outputs_a_task), [&](size_t task, size_t) {
      const size_t end = std::min(node.width, (task + 1) * outputs_a_task);
      for (size_t row = 0; row < count; ++row) {
        for (size_t i = task * outputs_a_task; i < end; ++i) {
          rows[row * node.width + i] = dot(matrix.subspan(i * blocks, blocks),
                                           std::span(codes).subspan(row * blocks, blocks));
        }
      }
    });
    return op.bias ? combined(rows, store.vectors.at(*op.bias), added) : rows;
  }

  Rows operator()(const Rope& op) const {
    size_t row = 0;
    return by_runs(input(), node.width, [&](std::span<Fixed> heads) {
      const auto turns = turns_at(store.graph.rotaries[op.rotary], group.positions[row++]);
      for (size_t at = 0; at < heads.size(); at += op.head_dim) rotate(heads.subspan(at), turns);
    });
  }

  Rows operator()(const StoreKv&) const {
    const size_t width = store.key_width;
    for (size_t row = 0; row < group.rows(); ++row) {
      const std::span<Short> stored = slot(group.positions[row]);
      for (size_t i = 0; i < 2 * width; ++i)
        stored[i] = shortened(input(i / width)[row * width + i % width]);
    }
    return {};
  }

  Rows operator()(const Attention& op) const {
    const KvShape& cache = store.graph.layers[node.layer.value()].cache;
    const size_t heads = node.width / cache.head_dim;
    std::vector<Short> queries(input().size());
    std::ranges::transform(input(), queries.begin(), shortened);
    std::vector<const Short*> slots(group.positions.back() + 1);
    for (size_t i = cache.first_visible(group.positions[0]); i < slots.size(); ++i)
      slots[i] = slot(i).data();
    Rows rows(queries.size());
    store.pool.run(group.rows() * heads, [&](size_t task, size_t) {
      const size_t own = group.positions[task / heads];
      const size_t offset = task % heads / (heads / cache.heads) * cache.head_dim;
      std::vector<const Short*> keys;
      std::vector<const Short*> cached;
      for (size_t i = cache.first_visible(own); i <= own; ++i) {
        keys.push_back(slots[i] + offset);
        cached.push_back(keys.back() + store.key_width);
      }
      attend(std::span(queries).subspan(task * cache.head_dim, cache.head_dim), keys, cached,
             op.scale, std::span(rows).subspan(task * cache.head_dim, cache.head_dim));
    });
    return rows;
  }

  Rows operator()(const Refused auto&) const { throw std::logic_error("an op was not refused"); }
};

class Emulator final : public DesignExecutor {
 public:
  Emulator(const Graph& model, const WeightSource& weights, const ExecutorSettings& settings)
      : DesignExecutor(model, weights, settings.kv),
        store_{model, key_width(), ThreadPool(settings.threads)} {
    const auto add_vector = [&](WeightId id, float offset = 0) {
      store_.vectors[id] = read_vector(weights, model.weights[id], offset);
    };
    for (const Node& node : model.nodes) {
      if (const auto* op = std::get_if<RmsNorm>(&node.op)) add_vector(op->weight, op->offset);
      if (const auto* op = std::get_if<LayerNorm>(&node.op)) {
        add_vector(op->weight);
        add_vector(op->bias);
      }
      if (const auto* op = std::get_if<Linear>(&node.op)) {
        const Weight& weight = model.weights[op->weight];
        store_.matrices[op->weight] = weight_blocks(weight.format, read_rows(weights, weight));
        if (op->bias) add_vector(*op->bias);
      }
    }
  }

  void export_page(PageId page, std::span<std::byte> into) const override {
    std::ranges::fill(into, std::byte{});
    std::ranges::copy(std::as_bytes(store_.page(page)), into.begin());
  }

  void import_page(PageId page, std::span<const std::byte> from) override {
    std::memcpy(store_.page(page).data(), from.data(), store_.page(page).size_bytes());
  }

 private:
  Rows run_nodes(const RowGroup& group, NodeId begin, NodeId end, Rows rows) {
    std::map<NodeId, Rows> values;
    values[begin - 1] = std::move(rows);
    for (NodeId id = begin; id < end; ++id) {
      const Node& node = graph().nodes[id];
      values[id] = std::visit(Evaluator{store_, group, node, values}, node.op);
    }
    return std::move(values[end - 1]);
  }

  Rows run_layers(const RowGroup& group, Rows rows) override {
    const std::vector<Layer>& layers = graph().layers;
    const NodeId head = head_begin(graph());
    for (size_t i = 0; i < layers.size(); ++i) {
      rows = run_nodes(group, layers[i].begin, i + 1 < layers.size() ? layers[i + 1].begin : head,
                       std::move(rows));
    }
    rows.erase(rows.begin(), rows.end() - group.logit_rows * graph().residual_width());
    return run_nodes(group, head, graph().nodes.size(), std::move(rows));
  }

  Store store_;
};

}  // namespace

std::unique_ptr<Executor> make_emulator(const Graph& graph, const WeightSource& weights,
                                        const ExecutorSettings& settings) {
  return std::make_unique<Emulator>(graph, weights, settings);
}

}  // namespace sluice::dataflow
