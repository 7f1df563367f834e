#include "runtime/reference_executor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "graph/work.h"
#include "runtime/demand.h"
#include "runtime/footprint.h"
#include "tensor/codec.h"

namespace sluice {
namespace {

using Row = std::vector<double>;

double activated(Activation activation, double x) {
  switch (activation) {
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::gelu_erf:
      return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case Activation::tanh:
      return std::tanh(x);
    case Activation::gelu_tanh:
      break;
  }
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

double gated(const Experts& op, double gate, double up) {
  if (!op.clamping) return activated(op.activation, gate) * up;
  const double limit = op.clamping->limit;
  gate = std::min(gate, limit);
  return gate * activated(Activation::sigmoid, op.clamping->slope * gate) *
         (std::clamp(up, -limit, limit) + 1);
}

template <class Element>
Row make_row(size_t width, Element element) {
  Row row(width);
  for (size_t i = 0; i < width; ++i) row[i] = element(i);
  return row;
}

struct Store {
  const Graph& graph;
  Format kv;
  std::vector<std::vector<float>> weights;
  std::map<std::pair<PageId, size_t>, Row> cache;  // a slot's keys then values, or a held row
  std::map<PageId, std::vector<Row>> histories;    // both by the first page of the layer's state
  std::map<PageId, Row> matrices;
  std::vector<float> shares;

  template <class Number>
  void write_slot(size_t layer, PageId page, size_t slot, std::span<const Number> numbers) {
    const size_t head_dim = graph.layers[layer].cache.head_dim;
    Row& stored = cache[{page, slot}] = {};
    for (size_t start = 0; start < numbers.size(); start += head_dim) {
      std::vector<float> head(padded_head_dim(kv, head_dim));
      std::copy_n(&numbers[start], head_dim, head.begin());
      std::vector<std::byte> bytes(row_bytes(kv, head.size()));
      encode(kv, head, bytes.data());
      decode(kv, bytes.data(), head);
      stored.insert(stored.end(), head.begin(), head.begin() + head_dim);
    }
  }
};

// One node, for one row.
struct Evaluator {
  Store& store;
  const RowGroup& group;
  size_t row;
  const Node& node;
  const std::vector<Row>& values;

  const Row& input(size_t i = 0) const { return values[node.inputs[i]]; }

  Row look_up(WeightId table, size_t index) const {
    return make_row(node.width,
                    [&](size_t i) { return store.weights[table].at(index * node.width + i); });
  }

  Row operator()(const Embed& op) const { return look_up(op.table, group.tokens[row]); }
  Row operator()(const EmbedPosition& op) const { return look_up(op.table, group.positions[row]); }

  // These are tested against PyTorch and NumPy instead.
  Row operator()(const OneOf<EmbedType, HeadLinear, BoundKeys, PoolPage, StoreIndex, Pick,
                             FastWeights, Gather> auto&) const {
    throw std::logic_error("the reference executor has no " + op_name(store.graph, node));
  }

  Row operator()(const Scale& op) const {
    return make_row(node.width, [&](size_t i) { return input()[i] * op.factor; });
  }

  Row operator()(const ScaleBy& op) const { return (*this)(Scale{store.weights[op.factor][0]}); }

  Row operator()(const Rearrange& op) const {
    Row out;
    for (size_t head = 0; head < op.heads; ++head) {
      for (const auto& [source, first, count, stride] : op.runs) {
        const Row& from = input(source);
        for (size_t i = 0; i < count; ++i)
          out.push_back(from[head * from.size() / op.heads + first + i * stride]);
      }
    }
    return out;
  }

  Row operator()(const Add&) const {
    return make_row(node.width, [&](size_t i) { return input(0)[i] + input(1)[i]; });
  }

  Row operator()(const Activate& op) const {
    return make_row(node.width, [&](size_t i) { return activated(op.activation, input()[i]); });
  }

  Row operator()(const Gate& op) const {
    return make_row(node.width, [&](size_t i) {
      return activated(op.activation, input(0)[i % input(0).size()]) * input(1)[i];
    });
  }

  Row operator()(const UnitNorm& op) const {
    Row out = input();
    for (double* x = out.data(); x < out.data() + out.size(); x += op.run) {
      const double mean_square = std::inner_product(x, x + op.run, x, 0.0) / op.run;
      for (size_t i = 0; i < op.run; ++i) x[i] /= std::sqrt(mean_square + op.epsilon);
    }
    return out;
  }

  Row operator()(const RmsNorm& op) const {
    const std::vector<float>& weight = store.weights[op.weight];
    const Row unit = (*this)(UnitNorm{weight.size(), op.epsilon});
    return make_row(node.width, [&](size_t i) {
      return unit[i] * (double{op.offset} + weight[i % weight.size()]);
    });
  }

  Row operator()(const LayerNorm& op) const {
    const double mean = std::accumulate(input().begin(), input().end(), 0.0) / node.width;
    const Row x = make_row(node.width, [&](size_t i) { return input()[i] - mean; });
    const double variance = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / node.width;
    return make_row(node.width, [&](size_t i) {
      return x[i] / std::sqrt(variance + op.epsilon) * store.weights[op.weight][i] +
             store.weights[op.bias][i];
    });
  }

  Row product(const Linear& op, const Row& x) const {
    return make_row(store.graph.weights[op.weight].rows, [&](size_t i) {
      const double sum =
          std::inner_product(x.begin(), x.end(), &store.weights[op.weight][i * x.size()],
                             op.bias ? double{store.weights[*op.bias][i]} : 0);
      return op.cap ? *op.cap * std::tanh(sum / *op.cap) : sum;
    });
  }

  Row operator()(const Linear& op) const { return product(op, input()); }

  Row operator()(const Rope& op) const {
    const Rotary& rotary = store.graph.rotaries[op.rotary];
    const size_t half = rotary.frequencies.size();
    return make_row(node.width, [&](size_t i) {
      const size_t in_head = i % op.head_dim;
      if (in_head >= 2 * half) return input()[i];
      const double angle =
          static_cast<float>(group.positions[row]) * rotary.frequencies[in_head % half];
      const double partner = in_head < half ? -input()[i + half] : input()[i - half];
      return (input()[i] * std::cos(angle) + partner * std::sin(angle)) * rotary.scale;
    });
  }

  Row operator()(const StoreKv&) const {
    const auto& [slots, table] = group.layers[*node.layer];
    Row both = input(0);
    both.insert(both.end(), input(1).begin(), input(1).end());
    store.write_slot<double>(*node.layer, table.page_of(slots[row]), slots[row] % page_slots, both);
    return {};
  }

  Row operator()(const Attention& op) const {
    const auto& [slots, table] = group.layers[*node.layer];
    const KvShape& shape = store.graph.layers[*node.layer].cache;
    const size_t dim = shape.head_dim;
    std::vector<const double*> seen;
    for (size_t slot = shape.first_visible(slots[row]); slot <= slots[row]; ++slot) {
      seen.push_back(store.cache.at({table.page_of(slot), slot % page_slots}).data());
    }
    Row out(node.width);
    for (size_t head = 0; head < node.width / dim; ++head) {
      const size_t key = head / (node.width / dim / shape.heads) * dim;
      const size_t value = key + shape.heads * dim;
      const double* query = &input()[head * dim];
      const Row scores = make_row(seen.size(), [&](size_t s) {
        return op.scale * std::inner_product(query, query + dim, seen[s] + key, 0.0);
      });
      const double top = std::ranges::max(scores);
      const Row shares = make_row(seen.size(), [&](size_t s) { return std::exp(scores[s] - top); });
      const double total =
          std::accumulate(shares.begin(), shares.end(),
                          op.sinks ? std::exp(store.weights[*op.sinks][head] - top) : 0);
      Row by_page(table.end());
      for (size_t s = 0; s < seen.size(); ++s) {
        by_page[(shape.first_visible(slots[row]) + s) / page_slots] += shares[s] / total;
        for (size_t i = 0; i < dim; ++i)
          out[head * dim + i] += shares[s] / total * seen[s][value + i];
      }
      if (group.weighed) store.shares.insert(store.shares.end(), by_page.begin(), by_page.end());
    }
    return out;
  }

  Row operator()(const Convolve& op) const {
    const auto& [slots, table] = group.layers[*node.layer];
    const size_t taps = store.graph.weights[op.taps].columns;
    std::vector<Row>& rows = store.histories[table.pages.at(0)];
    if (slots[row] == 0) rows.clear();
    rows.resize(taps, Row(node.width));
    rows.erase(rows.begin());
    rows.push_back(input());
    return make_row(node.width, [&](size_t i) {
      double sum = 0;
      for (size_t t = 0; t < taps; ++t) sum += rows[t][i] * store.weights[op.taps][i * taps + t];
      return activated(Activation::silu, sum);
    });
  }

  Row unit_vector(size_t first, size_t width) const {
    const double* x = &input()[first];
    const double length = std::sqrt(std::inner_product(x, x + width, x, 0.0) + DeltaRule::epsilon);
    return make_row(width, [&](size_t i) { return x[i] / length; });
  }

  Row operator()(const DeltaRule& op) const {
    const auto& [slots, table] = group.layers[*node.layer];
    const RecurrentShape& shape = *store.graph.layers[*node.layer].recurrent;
    const size_t dim = shape.key_dim;
    Row& matrices = store.matrices[table.pages.at(0)];
    if (slots[row] == 0) matrices.clear();
    matrices.resize(node.width * dim);
    return make_row(node.width, [&](size_t i) {
      const size_t head = i / shape.value_dim;
      const Row query = unit_vector(shape.key_head(head) * dim, dim);
      const Row key = unit_vector(shape.key_width() + shape.key_head(head) * dim, dim);
      const double rate = std::log1p(std::exp(input(1)[head] + store.weights[op.rate_bias][head]));
      const double decay = std::exp(-std::exp(double{store.weights[op.log_rate][head]}) * rate);
      double* column = &matrices[i * dim];
      for (size_t k = 0; k < dim; ++k) column[k] *= decay;
      const double error = input()[2 * shape.key_width() + i] -
                           std::inner_product(key.begin(), key.end(), column, 0.0);
      for (size_t k = 0; k < dim; ++k)
        column[k] += key[k] * activated(Activation::sigmoid, input(2)[head]) * error;
      return std::inner_product(query.begin(), query.end(), column, 0.0) / std::sqrt(dim);
    });
  }

  Row operator()(const Experts& op) const {
    invariant(!op.grouping, "the reference executor has no groups of experts");
    const Row& scores = input(1);
    std::vector<size_t> ranked(scores.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::sort(ranked, {}, [&](size_t i) { return std::pair(-scores[i], i); });
    const auto weight = [&](size_t rank) {
      return std::exp(scores[ranked[rank]] - scores[ranked[0]]);
    };
    double total = 0;
    for (size_t rank = 0; rank < (op.renormalises ? op.active : ranked.size()); ++rank)
      total += weight(rank);
    Row out(node.width);
    for (size_t rank = 0; rank < op.active; ++rank) {
      const size_t expert = ranked[rank];
      const Row gates = product(op.product(op.gate(expert)), input());
      Row hidden = product(op.product(op.up(expert)), input());
      for (size_t i = 0; i < hidden.size(); ++i) hidden[i] = gated(op, gates[i], hidden[i]);
      const Row result = product(op.product(op.down(expert)), hidden);
      const double share =
          weight(rank) / total * (op.scales ? store.weights[*op.scales][expert] : 1);
      for (size_t i = 0; i < out.size(); ++i) out[i] += share * result[i];
    }
    return out;
  }
};

class ReferenceExecutor final : public Executor {
 public:
  ReferenceExecutor(const Graph& graph, const WeightSource& source, Format kv)
      : store_{graph, kv}, layout_(page_layout(graph, kv)) {
    for (const Weight& weight : graph.weights) {
      std::vector<std::byte> bytes(weight.rows * row_bytes(weight.format, weight.columns));
      source.read(weight, 0, bytes);
      decode(weight.format, bytes.data(),
             store_.weights.emplace_back(weight.rows * weight.columns));
    }
  }

  std::span<const float> run(const Batch& batch) override {
    const Demand demand(store_.graph, batch);
    logits_.clear();
    store_.shares.clear();
    for (size_t g = 0; g < batch.groups.size(); ++g) {
      for (size_t row = 0; row < batch.groups[g].rows(); ++row)
        run_row(batch.groups[g], row, demand, g);
    }
    return logits_;
  }

  std::span<const float> attention_shares() const override { return store_.shares; }
  std::span<const std::vector<float>> glimpses() const override { return {}; }
  const PageLayout& layout() const override { return layout_; }

  void fill_page(size_t layer, PageId page, std::span<const float> slots) override {
    store_.histories.erase(page);
    store_.matrices.erase(page);
    const size_t width = slots.size() / page_slots;
    for (size_t slot = 0; slot < page_slots; ++slot) {
      store_.write_slot(layer, page, slot, slots.subspan(slot * width, width));
    }
  }

  // Its pages are rows of doubles with no layout in bytes, so it cannot serve a prefix cache.
  void export_page(PageId, std::span<std::byte>) const override { refuse_pages(); }
  void import_page(PageId, std::span<const std::byte>) override { refuse_pages(); }

 private:
  [[noreturn]] static void refuse_pages() {
    throw std::logic_error("the reference executor cannot copy pages");
  }

  Row& held(const HeldRow& place) { return store_.cache[{place.page, place.index}]; }

  void run_row(const RowGroup& group, size_t row, const Demand& demand, size_t group_index) {
    invariant(group.given.empty() && group.glimpse == Glimpse::none,
              "the reference executor takes only tokens and gives only logits");
    const Graph& graph = store_.graph;
    std::vector<Row> values(graph.nodes.size());
    if (group.begin > 0) values[graph.residual_at(group.begin)] = held(group.held_in[row]);
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      if (row + demand.rows(id, group_index) < group.rows()) continue;
      values[id] =
          std::visit(Evaluator{store_, group, row, graph.nodes[id], values}, graph.nodes[id].op);
    }
    if (!group.held_out.empty()) held(group.held_out[row]) = values[graph.residual_at(group.end)];
    logits_.insert(logits_.end(), values.back().begin(), values.back().end());
  }

  Store store_;
  PageLayout layout_;
  std::vector<float> logits_;
};

}  // namespace

std::unique_ptr<Executor> make_reference_executor(const Graph& graph, const WeightSource& source,
                                                  const ExecutorSettings& settings) {
  return std::make_unique<ReferenceExecutor>(graph, source, settings.kv);
}

}  // namespace sluice
