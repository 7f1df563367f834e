#include "cpu/cpu_executor.h"

#include <algorithm>
#include <cmath>

#include "cpu/attention_ops.h"
#include "cpu/fast_network.h"
#include "cpu/matmuls.h"
#include "cpu/mixture.h"
#include "cpu/recurrence.h"
#include "cpu/weights.h"
#include "graph/work.h"
#include "runtime/parcels.h"
#include "runtime/steps.h"

namespace sluice::cpu {
namespace {

class CpuExecutor final : public HostExecutor {
 public:
  CpuExecutor(const Graph& graph, const WeightSource& source, const ExecutorSettings& settings,
              const Kernels& kernels)
      : graph_(graph),
        kernels_(kernels),
        profile_(settings.profile),
        ranks_(settings.ranks),
        own_pool_(settings.pool ? 1 : settings.threads),
        pool_(settings.pool ? *settings.pool : own_pool_),
        weights_(graph, source, pool_),
        cache_(graph, settings, kernels, pool_),
        matmuls_(kernels, pool_, settings.max_rows),
        mixer_(graph, weights_, matmuls_, kernels, pool_),
        recurrence_(cache_, kernels, pool_),
        steps_(fuse(graph)),
        frame_(graph, settings.max_rows, pool_),
        attention_(graph, settings, weights_, frame_, cache_, kernels, pool_),
        turns_(graph.rotaries.size()) {}

  std::span<const float> run(const Batch& batch) override {
    begin(batch);
    for (const FusedStep& step : steps_) {
      const double start = profile_ ? profile_->now() : 0;
      if (step.products.empty()) {
        frame_.select(step.last);
        const Node& node = graph_.nodes[step.last];
        if (!frame_.rows().empty())
          std::visit([&](const auto& op) { apply(op, node, step.last); }, node.op);
      } else {
        multiply(step.products);
      }
      if (profile_) account(step, start);
      move_held_rows(step.last);
    }
    collect_reports();
    return frame_.logits();
  }

  std::span<const float> attention_shares() const override { return shares_; }
  std::span<const std::vector<float>> glimpses() const override { return glimpses_; }

  void fill_page(size_t layer, PageId page, std::span<const float> slots) override {
    if (!graph_.layers[layer].recurrent) return attention_.fill_page(layer, page, slots);
    std::fill_n(cache_.page(page), layout().bytes, std::byte{0});
  }

  void read_page(size_t layer, PageId page, std::span<float> slots) const override {
    cache_.load(graph_.layers[layer].cache, page, slots);
  }

  const PageLayout& layout() const override { return cache_.layout(); }

  void export_page(PageId page, std::span<std::byte> into) const override {
    std::copy_n(cache_.page(page), into.size(), into.begin());
  }

  void release_pages(PageId first) override { cache_.release_pages(first); }

  void import_page(PageId page, std::span<const std::byte> from) override {
    std::ranges::copy(from, cache_.page(page));
    attention_.touch(page);
  }

 private:
  // A group's rows pass between the buffer of `node` and the cache.
  struct Crossing {
    NodeId node;
    Row first;
    bool enters;
  };

  void begin(const Batch& batch) {
    frame_.begin(batch);
    attention_.begin_step(batch);
    crossings_.clear();
    for (const Row& row : frame_.rows()) {
      const RowGroup& group = *row.group;
      if (row.in_group > 0) continue;
      if (group.begin > 0) crossings_.push_back({graph_.residual_at(group.begin), row, true});
      if (!group.held_out.empty())
        crossings_.push_back({graph_.residual_at(group.end), row, false});
    }
    for (size_t i = 0; i < turns_.size(); ++i) compute_turns(graph_.rotaries[i], turns_[i]);
  }

  void collect_reports() {
    shares_.clear();
    for (const auto& [group, shares] : attention_.shares)
      shares_.insert(shares_.end(), shares.begin(), shares.end());
    glimpses_.clear();
    const NodeId hidden = graph_.nodes.back().inputs[0];
    frame_.select(graph_.logits());
    for (const Row& row : frame_.rows()) {
      if (!row.is_last() || row.group->glimpse == Glimpse::none) continue;
      const float* values = frame_.at(hidden, row);
      glimpses_.push_back(row.group->glimpse == Glimpse::hidden
                              ? std::vector(values, values + graph_.nodes[hidden].width)
                              : std::move(attention_.glimpses[row.group]));
    }
  }

  // For the ops that do not time their own parts.
  void account(const FusedStep& step, double start) {
    std::vector<NodeId> nodes;
    for (const FusedLinear& fused : step.products) {
      if (fused.gate) nodes.push_back(*fused.gate);
      nodes.push_back(fused.linear);
    }
    if (nodes.empty()) nodes.push_back(step.last);
    Profile::Figures sum;
    std::string name;
    for (const NodeId id : nodes) {
      const Node& node = graph_.nodes[id];
      const RowWork work = row_work(graph_, node);
      if (work.kind == OpKind::attention || std::holds_alternative<FastWeights>(node.op)) return;
      frame_.select(id);
      sum.flops += work.flops(frame_.rows().size());
      sum.bytes += work.bytes(frame_.rows().size());
      sum.calls += frame_.rows().size();
      const std::string own = op_name(graph_, node);
      name += name.empty() ? own : "+" + own.substr(own.rfind('.') + 1);
    }
    if (sum.calls > 0)
      profile_->add(graph_.nodes[nodes[0]].step, name, start, sum.flops, sum.bytes);
  }

  // Every layer turns a row by the same angles.
  void compute_turns(const Rotary& rotary, std::vector<float>& turns) {
    const size_t half = rotary.frequencies.size();
    turns.resize(frame_.rows().size() * 2 * half);
    frame_.each_row([&](const Row& row) {
      rotary.write_turns(row.position(), &turns[row.in_batch * 2 * half]);
    });
  }

  void move_held_rows(NodeId node) {
    for (const Crossing& crossing : crossings_) {
      const RowGroup& group = *crossing.first.group;
      for (size_t i = 0; crossing.node == node && i < group.rows(); ++i) {
        float* value = frame_.at(node, {&group, i, crossing.first.in_batch + i});
        float* held = cache_.held(crossing.enters ? group.held_in[i] : group.held_out[i]);
        std::copy_n(crossing.enters ? held : value, graph_.residual_width(),
                    crossing.enters ? value : held);
      }
    }
  }

  void multiply(std::span<const FusedLinear> products) {
    requests_.resize(products.size());
    for (size_t i = 0; i < products.size(); ++i) {
      const FusedLinear& fused = products[i];
      const Node& node = graph_.nodes[fused.linear];
      auto& [job, input, residual, outputs] = requests_[i];
      job = {.main = weights_.product(std::get<Linear>(node.op)),
             .columns = graph_.nodes[node.inputs[0]].width,
             .outputs = node.width};
      if (fused.gate) {
        job.gate = weights_.product(std::get<Linear>(graph_.nodes[*fused.gate].op));
        job.activation = std::get<Gate>(graph_.nodes[fused.output].op).activation;
      }
      input.clear();
      residual.clear();
      outputs.clear();
      frame_.select(fused.output);
      for (const Row& row : frame_.rows()) {
        input.push_back(frame_.at(node.inputs[0], row));
        if (fused.residual) residual.push_back(frame_.at(*fused.residual, row));
        outputs.push_back(frame_.out(fused.output, row));
      }
    }
    matmuls_.run(requests_);
    const Node& last = graph_.nodes[products.back().linear];
    if (const auto cap = std::get<Linear>(last.op).cap)
      soft_cap(*cap, last.width, requests_.back().out);
  }

  void soft_cap(float cap, size_t width, std::span<float* const> rows) {
    constexpr size_t piece = 4096;
    const size_t pieces = ceil_div(width, piece);
    pool_.run(rows.size() * pieces, [&](size_t task, size_t) {
      float* x = rows[task / pieces] + task % pieces * piece;
      const size_t count = std::min(piece, width - task % pieces * piece);
      kernels_.scale(x, 1 / cap, count, x);
      kernels_.activate(Activation::tanh, x, nullptr, count, x);
      kernels_.scale(x, cap, count, x);
    });
  }

  void apply(const Linear&, const Node&, NodeId) { invariant(false, "a product has no step"); }

  void apply(const Embed& op, const Node&, NodeId id) {
    frame_.each_row([&](const Row& row) {
      const auto given = std::ranges::find(row.group->given, row.position(), &GivenRow::position);
      if (id > 0 || given == row.group->given.end())
        return weights_.look_up(op.table, graph_.weights[op.table].row_of(row.token()),
                                frame_.out(id, row));
      invariant(given->values.size() == graph_.nodes[id].width, "a given row has the wrong width");
      std::ranges::copy(given->values, frame_.out(id, row));
    });
  }

  void apply(const EmbedPosition& op, const Node&, NodeId id) {
    frame_.each_row(
        [&](const Row& row) { weights_.look_up(op.table, row.position(), frame_.out(id, row)); });
  }

  void apply(const EmbedType& op, const Node&, NodeId id) {
    frame_.each_row([&](const Row& row) {
      weights_.look_up(op.table, row.position() < row.group->second_text ? 0 : 1,
                       frame_.out(id, row));
    });
  }

  void apply(const HeadLinear& op, const Node& node, NodeId id) {
    const size_t columns = graph_.weights[op.weight].columns;
    const size_t outputs = node.width / op.heads;
    std::vector<MatmulRequest> requests(op.heads);
    for (size_t head = 0; head < op.heads; ++head) {
      Product product = weights_.product({op.weight});
      product.panels += head * outputs / lanes * product.panel_bytes;
      requests[head].job = {.main = product, .columns = columns, .outputs = outputs};
      for (const Row& row : frame_.rows()) {
        requests[head].input.push_back(frame_.at(node.inputs[0], row) + head * columns);
        requests[head].out.push_back(frame_.out(id, row) + head * outputs);
      }
    }
    matmuls_.run(requests);
  }

  void apply(const Rearrange& op, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      float* to = frame_.out(id, row);
      for (size_t head = 0; head < op.heads; ++head) {
        for (const auto& [input, first, count, stride] : op.runs) {
          const NodeId source = node.inputs[input];
          const float* from = frame_.at(source, row) + head * graph_.nodes[source].width / op.heads;
          for (size_t i = 0; i < count; ++i) *to++ = from[first + i * stride];
        }
      }
    });
  }

  void apply(const Scale& op, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      kernels_.scale(frame_.at(node.inputs[0], row), op.factor, node.width, frame_.out(id, row));
    });
  }

  void apply(const ScaleBy& op, const Node& node, NodeId id) {
    apply(Scale{*weights_.vector(op.factor)}, node, id);
  }

  void apply(const Add&, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      kernels_.add(frame_.at(node.inputs[0], row), frame_.at(node.inputs[1], row), node.width,
                   frame_.out(id, row));
    });
  }

  void apply(const Activate& op, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      kernels_.activate(op.activation, frame_.at(node.inputs[0], row), nullptr, node.width,
                        frame_.out(id, row));
    });
  }

  void apply(const Gate& op, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      const float* gates = frame_.at(node.inputs[0], row);
      const float* x = frame_.at(node.inputs[1], row);
      if (graph_.nodes[node.inputs[0]].width == node.width)
        return kernels_.activate(op.activation, gates, x, node.width, frame_.out(id, row));
      float factor = 0;
      kernels_.activate(op.activation, gates, nullptr, 1, &factor);
      kernels_.scale(x, factor, node.width, frame_.out(id, row));
    });
  }

  void apply(const RmsNorm& op, const Node& node, NodeId id) {
    const size_t run = graph_.weights[op.weight].rows;
    frame_.each_row([&](const Row& row) {
      for (size_t i = 0; i < node.width; i += run) {
        kernels_.rms_norm(frame_.at(node.inputs[0], row) + i, weights_.vector(op.weight), op.offset,
                          op.epsilon, run, frame_.out(id, row) + i);
      }
    });
  }

  void apply(const UnitNorm& op, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      for (size_t i = 0; i < node.width; i += op.run) {
        const float* x = frame_.at(node.inputs[0], row) + i;
        const float mean_square = kernels_.dot(x, x, op.run) / op.run;
        kernels_.scale(x, 1 / std::sqrt(mean_square + op.epsilon), op.run, frame_.out(id, row) + i);
      }
    });
  }

  void apply(const LayerNorm& op, const Node& node, NodeId id) {
    frame_.each_row([&](const Row& row) {
      kernels_.layer_norm(frame_.at(node.inputs[0], row), weights_.vector(op.weight),
                          weights_.vector(op.bias), op.epsilon, node.width, frame_.out(id, row));
    });
  }

  void apply(const Rope& op, const Node& node, NodeId id) {
    const size_t half = graph_.rotaries[op.rotary].frequencies.size();
    frame_.each_row([&](const Row& row) {
      const float* turns = &turns_[op.rotary][row.in_batch * 2 * half];
      for (size_t i = 0; i < node.width; i += op.head_dim) {
        const float* head = frame_.at(node.inputs[0], row) + i;
        kernels_.rope(head, turns, half, frame_.out(id, row) + i);
        std::copy(head + 2 * half, head + op.head_dim, frame_.out(id, row) + i + 2 * half);
      }
    });
  }

  void apply(const OneOf<StoreKv, BoundKeys, PoolPage, StoreIndex, Pick, Attention> auto& op,
             const Node&, NodeId id) {
    attention_.apply(op, id);
  }

  std::vector<RecurrentRows> recurrent_rows(const Node& node, NodeId id) const {
    std::vector<RecurrentRows> sequences;
    for (const Row& row : frame_.rows()) {
      const LayerRows& place = row.group->layers[*node.layer];
      if (row.in_group == 0) sequences.push_back({&place.table, place.slots.at(0) == 0});
      const auto input = [&](size_t i) {
        return i < node.inputs.size() ? frame_.at(node.inputs[i], row) : nullptr;
      };
      sequences.back().rows.push_back({input(0), input(1), input(2), frame_.out(id, row)});
    }
    return sequences;
  }

  void apply(const Convolve& op, const Node& node, NodeId id) {
    recurrence_.convolve(*graph_.layers[*node.layer].recurrent, weights_.vector(op.taps),
                         recurrent_rows(node, id));
  }

  void apply(const DeltaRule& op, const Node& node, NodeId id) {
    recurrence_.delta_rule(*graph_.layers[*node.layer].recurrent, weights_.vector(op.log_rate),
                           weights_.vector(op.rate_bias), recurrent_rows(node, id));
  }

  void apply(const FastWeights& op, const Node& node, NodeId id) {
    const size_t layer = *node.layer;
    const FastNetwork network(op, *graph_.layers[layer].recurrent, weights_, cache_, kernels_,
                              pool_);
    std::vector<FastNetwork::Row> rows;
    for (const Row& row : frame_.rows()) {
      const auto input = [&](size_t i) { return frame_.at(node.inputs[i], row); };
      rows.push_back({input(0), input(1), input(2), input(3), frame_.out(id, row)});
      if (!row.is_last()) continue;
      network.run(row.table(layer), row.group->layers[layer].slots[0], rows, profile_);
      rows.clear();
    }
  }

  void apply(const Experts& op, const Node& node, NodeId id) {
    std::vector<MixtureRow> rows;
    rows.reserve(frame_.rows().size());
    for (const Row& row : frame_.rows())
      rows.push_back(
          {frame_.at(node.inputs[0], row), frame_.at(node.inputs[1], row), frame_.out(id, row)});
    mixer_.run(op, graph_.nodes[node.inputs[1]].width, rows);
  }

  void apply(const Gather& op, const Node& node, NodeId id) {
    const std::vector<Row>& rows = frame_.rows();
    const Parcels parcels(op, node.width, rows);
    gathered_.reserve(parcels.values() * sizeof(float));
    float* values = gathered_.floats();
    for_rows(pool_, rows.size(), [&](size_t i) {
      const Run place = parcels.place(ranks_->own(), i);
      std::copy_n(frame_.at(node.inputs[0], rows[i]), place.count, values + place.first);
    });
    parcels.exchange(*ranks_, values);
    for_rows(pool_, rows.size(), [&](size_t i) {
      parcels.each_piece(i, [&](size_t start, const Run& columns) {
        std::copy_n(values + start, columns.count, frame_.out(id, rows[i]) + columns.first);
      });
    });
  }

  const Graph& graph_;
  const Kernels& kernels_;
  Profile* profile_;
  Ranks* ranks_;
  ThreadPool own_pool_;
  ThreadPool& pool_;
  Weights weights_;
  Cache cache_;
  Matmuls matmuls_;
  ExpertMixer mixer_;
  Recurrence recurrence_;
  std::vector<FusedStep> steps_;
  Frame frame_;
  AttentionOps attention_;
  std::vector<float> shares_;
  std::vector<std::vector<float>> glimpses_;

  // The step under way.
  std::vector<Crossing> crossings_;
  std::vector<std::vector<float>> turns_;  // for each rotary
  std::vector<MatmulRequest> requests_;
  Buffer gathered_;
};

}  // namespace

std::unique_ptr<HostExecutor> make_executor(const Graph& graph, const WeightSource& source,
                                            const ExecutorSettings& settings,
                                            const Kernels& kernels) {
  return std::make_unique<CpuExecutor>(graph, source, settings, kernels);
}

}  // namespace sluice::cpu
