#include "cpu/cpu_executor.h"

#include <algorithm>
#include <map>

#include "base/math.h"
#include "cpu/cache.h"
#include "cpu/for_rows.h"
#include "cpu/matmuls.h"
#include "cpu/mixture.h"
#include "cpu/recurrence.h"
#include "cpu/steps.h"
#include "cpu/weights.h"
#include "runtime/demand.h"

namespace sluice::cpu {
namespace {

// A row keeps its place in every buffer, whether or not its neighbours are computed.
struct Row {
  const RowGroup* group;
  size_t in_group;
  size_t in_batch;
};

// Rows a power of two apart would compete for the same sets of the processor's caches.
size_t row_stride(size_t width) { return round_up(width, lanes) + lanes; }

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Graph& graph, const WeightSource& source, const ExecutorSettings& settings,
              const Kernels& kernels)
      : graph_(graph),
        kernels_(kernels),
        max_rows_(settings.max_rows),
        pool_(settings.threads),
        weights_(graph, source, pool_),
        cache_(graph, settings, kernels, pool_),
        matmuls_(kernels, pool_, max_rows_),
        mixer_(graph, weights_, matmuls_, kernels, pool_),
        recurrence_(cache_, kernels, pool_),
        steps_(fuse(graph)),
        plan_(graph),
        turns_(graph.rotaries.size()) {
    for (const size_t width : plan_.widths)
      buffers_.emplace_back(max_rows_ * row_stride(width) * sizeof(float));
  }

  std::span<const float> run(const Batch& batch) override {
    const Demand demand(graph_, batch);
    begin(batch, demand);
    select_rows(graph_.logits());
    const size_t logits = rows_.size() * graph_.vocabulary();
    logits_.reserve(logits * sizeof(float));
    for (const Step& step : steps_) {
      if (step.products.empty()) {
        select_rows(step.last);
        const Node& node = graph_.nodes[step.last];
        if (!rows_.empty())
          std::visit([&](const auto& op) { apply(op, node, step.last); }, node.op);
      } else {
        multiply(step.products);
      }
      move_held_rows(step.last);
    }
    shares_.clear();
    for (const auto& [group, shares] : weighed_)
      shares_.insert(shares_.end(), shares.begin(), shares.end());
    return {logits_.floats(), logits};
  }

  std::span<const float> attention_shares() const override { return shares_; }

  void fill_page(size_t layer, PageId page, std::span<const float> slots) override {
    if (graph_.layers[layer].recurrent) {
      std::fill_n(cache_.page(page), layout().bytes, std::byte{0});
      return;
    }
    const size_t width = slots.size() / page_slots;
    for (size_t slot = 0; slot < page_slots; ++slot) {
      const float* keys = &slots[slot * width];
      cache_.store(graph_.layers[layer].cache, keys, keys + width / 2, page, slot);
    }
  }

  const PageLayout& layout() const override { return cache_.layout(); }

  void export_page(PageId page, std::span<std::byte> into) const override {
    std::copy_n(cache_.page(page), into.size(), into.begin());
  }

  void import_page(PageId page, std::span<const std::byte> from) override {
    std::ranges::copy(from, cache_.page(page));
  }

 private:
  // A group's rows pass between the buffer of `node` and the cache.
  struct Crossing {
    NodeId node;
    Row first;
    bool enters;
  };

  void begin(const Batch& batch, const Demand& demand) {
    batch_ = &batch;
    demand_ = &demand;
    crossings_.clear();
    weighed_.clear();
    rows_.clear();
    for (const RowGroup& group : batch.groups) {
      const Row first{&group, 0, rows_.size()};
      if (group.begin > 0) crossings_.push_back({graph_.residual_at(group.begin), first, true});
      if (!group.held_out.empty())
        crossings_.push_back({graph_.residual_at(group.end), first, false});
      for (size_t i = 0; i < group.rows(); ++i) rows_.push_back({&group, i, rows_.size()});
    }
    invariant(rows_.size() <= max_rows_, "a batch has too many rows");
    for (size_t i = 0; i < turns_.size(); ++i) compute_turns(graph_.rotaries[i], turns_[i]);
  }

  // Every layer turns a row by the same angles.
  void compute_turns(const Rotary& rotary, std::vector<float>& turns) {
    const size_t half = rotary.frequencies.size();
    turns.resize(rows_.size() * 2 * half);
    each_row([&](const Row& row) {
      const auto position = static_cast<float>(row.group->positions[row.in_group]);
      float* out = &turns[row.in_batch * 2 * half];
      for (size_t i = 0; i < half; ++i) {
        const SineCosine turn = sine_cosine(position * rotary.frequencies[i]);
        out[i] = static_cast<float>(turn.cosine) * rotary.scale;
        out[half + i] = static_cast<float>(turn.sine) * rotary.scale;
      }
    });
  }

  void move_held_rows(NodeId node) {
    for (const Crossing& crossing : crossings_) {
      const RowGroup& group = *crossing.first.group;
      for (size_t i = 0; crossing.node == node && i < group.rows(); ++i) {
        float* value = at(node, {&group, i, crossing.first.in_batch + i});
        float* held = cache_.held(crossing.enters ? group.held_in[i] : group.held_out[i]);
        std::copy_n(crossing.enters ? held : value, graph_.residual_width(),
                    crossing.enters ? value : held);
      }
    }
  }

  void select_rows(NodeId node) {
    rows_.clear();
    size_t first = 0;
    for (size_t g = 0; g < batch_->groups.size(); ++g) {
      const RowGroup& group = batch_->groups[g];
      for (size_t i = group.rows() - demand_->rows(node, g); i < group.rows(); ++i) {
        rows_.push_back({&group, i, first + i});
      }
      first += group.rows();
    }
  }

  template <class Body>
  void each_row(const Body& body) {
    for_rows(pool_, rows_.size(), [&](size_t i) { body(rows_[i]); });
  }

  float* at(NodeId node, const Row& row) const {
    return buffers_[plan_.of_node[node]].floats() +
           row.in_batch * row_stride(graph_.nodes[node].width);
  }

  // Logits are the exception: only the wanted rows have any, and those lie together.
  float* out(NodeId node, const Row& row) const {
    if (node != graph_.logits()) return at(node, row);
    return logits_.floats() + (&row - rows_.data()) * graph_.vocabulary();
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
      select_rows(fused.output);
      for (const Row& row : rows_) {
        input.push_back(at(node.inputs[0], row));
        if (fused.residual) residual.push_back(at(*fused.residual, row));
        outputs.push_back(out(fused.output, row));
      }
    }
    matmuls_.run(requests_);
  }

  void apply(const Linear&, const Node&, NodeId) { invariant(false, "a product has no step"); }

  void apply(const Embed& op, const Node&, NodeId id) {
    each_row([&](const Row& row) {
      weights_.look_up(op.table, row.group->tokens[row.in_group], out(id, row));
    });
  }

  void apply(const EmbedPosition& op, const Node&, NodeId id) {
    each_row([&](const Row& row) {
      weights_.look_up(op.table, row.group->positions[row.in_group], out(id, row));
    });
  }

  void apply(const Scale& op, const Node& node, NodeId id) {
    each_row([&](const Row& row) {
      kernels_.scale(at(node.inputs[0], row), op.factor, node.width, out(id, row));
    });
  }

  void apply(const Add&, const Node& node, NodeId id) {
    each_row([&](const Row& row) {
      kernels_.add(at(node.inputs[0], row), at(node.inputs[1], row), node.width, out(id, row));
    });
  }

  void apply(const Activate& op, const Node& node, NodeId id) {
    each_row([&](const Row& row) {
      kernels_.activate(op.activation, at(node.inputs[0], row), nullptr, node.width, out(id, row));
    });
  }

  void apply(const Gate& op, const Node& node, NodeId id) {
    each_row([&](const Row& row) {
      const float* gates = at(node.inputs[0], row);
      const float* x = at(node.inputs[1], row);
      if (graph_.nodes[node.inputs[0]].width == node.width)
        return kernels_.activate(op.activation, gates, x, node.width, out(id, row));
      float factor = 0;
      kernels_.activate(op.activation, gates, nullptr, 1, &factor);
      kernels_.scale(x, factor, node.width, out(id, row));
    });
  }

  void apply(const RmsNorm& op, const Node& node, NodeId id) {
    const size_t run = graph_.weights[op.weight].rows;
    each_row([&](const Row& row) {
      for (size_t i = 0; i < node.width; i += run) {
        kernels_.rms_norm(at(node.inputs[0], row) + i, weights_.vector(op.weight), op.offset,
                          op.epsilon, run, out(id, row) + i);
      }
    });
  }

  void apply(const LayerNorm& op, const Node& node, NodeId id) {
    each_row([&](const Row& row) {
      kernels_.layer_norm(at(node.inputs[0], row), weights_.vector(op.weight),
                          weights_.vector(op.bias), op.epsilon, node.width, out(id, row));
    });
  }

  void apply(const Rope& op, const Node& node, NodeId id) {
    const size_t half = graph_.rotaries[op.rotary].frequencies.size();
    each_row([&](const Row& row) {
      const float* turns = &turns_[op.rotary][row.in_batch * 2 * half];
      for (size_t i = 0; i < node.width; i += op.head_dim) {
        const float* head = at(node.inputs[0], row) + i;
        kernels_.rope(head, turns, half, out(id, row) + i);
        std::copy(head + 2 * half, head + op.head_dim, out(id, row) + i + 2 * half);
      }
    });
  }

  void apply(const StoreKv&, const Node& node, NodeId) {
    each_row([&](const Row& row) {
      const LayerRows& place = row.group->layers[*node.layer];
      const size_t slot = place.slots.at(row.in_group);
      cache_.store(graph_.layers[*node.layer].cache, at(node.inputs[0], row),
                   at(node.inputs[1], row), place.table.page_of(slot), slot);
    });
  }

  void apply(const Attention& op, const Node& node, NodeId id) {
    const KvShape& shape = graph_.layers[*node.layer].cache;
    const size_t heads = node.width / shape.head_dim;
    std::vector<AttentionRow> rows;
    rows.reserve(rows_.size());
    for (const Row& row : rows_) {
      const LayerRows& place = row.group->layers[*node.layer];
      const size_t slot = place.slots.at(row.in_group);
      invariant(shape.first_visible(slot) / page_slots >= place.table.first &&
                    slot / page_slots < place.table.end(),
                "a row sees a slot that has no page");
      rows.push_back({at(node.inputs[0], row), &place.table, slot, out(id, row)});
      if (const size_t count = row.group->rows(); row.group->weighed && row.in_group + 1 == count) {
        cache_.weigh(shape, heads, op.scale, std::span(rows).last(count), weighed_[row.group]);
        rows.resize(rows.size() - count);
      }
    }
    cache_.attend(shape, heads, op.scale, rows);
  }

  std::vector<RecurrentRows> recurrent_rows(const Node& node, NodeId id) const {
    std::vector<RecurrentRows> sequences;
    for (const Row& row : rows_) {
      const LayerRows& place = row.group->layers[*node.layer];
      if (row.in_group == 0) sequences.push_back({&place.table, place.slots.at(0) == 0});
      const auto input = [&](size_t i) {
        return i < node.inputs.size() ? at(node.inputs[i], row) : nullptr;
      };
      sequences.back().rows.push_back({input(0), input(1), input(2), out(id, row)});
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

  void apply(const Experts& op, const Node& node, NodeId id) {
    std::vector<MixtureRow> rows;
    rows.reserve(rows_.size());
    for (const Row& row : rows_)
      rows.push_back({at(node.inputs[0], row), at(node.inputs[1], row), out(id, row)});
    mixer_.run(op, graph_.nodes[node.inputs[1]].width, rows);
  }

  const Graph& graph_;
  const Kernels& kernels_;
  size_t max_rows_;
  ThreadPool pool_;
  Weights weights_;
  Cache cache_;
  Matmuls matmuls_;
  ExpertMixer mixer_;
  Recurrence recurrence_;
  std::vector<Step> steps_;
  ValueBuffers plan_;
  std::vector<Buffer> buffers_;
  Buffer logits_;
  std::vector<float> shares_;

  // The step under way.
  const Batch* batch_ = nullptr;
  const Demand* demand_ = nullptr;
  std::vector<Crossing> crossings_;
  std::map<const RowGroup*, std::vector<float>> weighed_;  // so in the batch's order
  std::vector<std::vector<float>> turns_;                  // for each rotary
  std::vector<Row> rows_;                                  // that the current node computes
  std::vector<MatmulRequest> requests_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Graph& graph, const WeightSource& source,
                                        const ExecutorSettings& settings, const Kernels& kernels) {
  return std::make_unique<CpuExecutor>(graph, source, settings, kernels);
}

}  // namespace sluice::cpu
