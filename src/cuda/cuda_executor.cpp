#include "cuda/cuda_executor.h"

#include "cuda/attention_ops.h"
#include "cuda/product_ops.h"
#include "cuda/support.h"
#include "runtime/parcels.h"

namespace sluice::cuda {
namespace {

// A group with more rows is a prompt's, whose steps are long and unlike each other.
constexpr size_t most_recurring_rows = 16;

Weights load_weights(const Graph& graph, const WeightSource& source,
                     const ExecutorSettings& settings, Gpu& gpu) {
  check_support(graph);
  ThreadPool pool(settings.threads);
  return {graph, source, gpu, pool};
}

class CudaExecutor final : public HostExecutor {
 public:
  CudaExecutor(const Graph& graph, const WeightSource& source, const ExecutorSettings& settings,
               std::shared_ptr<Gpu> gpu)
      : graph_(graph),
        gpu_(std::move(gpu)),
        ranks_(settings.ranks ? gpu_->connect(*settings.ranks) : nullptr),
        weights_(load_weights(graph, source, settings, *gpu_)),
        cache_(graph, settings, *gpu_),
        script_(*gpu_),
        frame_(graph, settings.max_rows, *gpu_, script_),
        products_(graph, weights_, frame_, script_),
        attention_(graph, *gpu_, cache_, frame_, script_),
        steps_(fuse(graph)) {}

  std::span<const float> run(const Batch& batch) override {
    if (cache_.mirror()) cache_.mirror()->begin_step(batch);
    script_.perform([&] { write_step(batch); },
                    std::ranges::all_of(batch.groups, [](const RowGroup& group) {
                      return group.rows() <= most_recurring_rows;
                    }));
    collect_reports();
    return frame_.logits();
  }

  std::span<const float> attention_shares() const override { return shares_; }
  std::span<const std::vector<float>> glimpses() const override { return glimpses_; }
  const PageLayout& layout() const override { return cache_.layout(); }

  void fill_page(size_t layer, PageId page, std::span<const float> slots) override {
    cache_.fill_page(layer, page, slots);
  }

  void read_page(size_t layer, PageId page, std::span<float> slots) const override {
    cache_.read_page(layer, page, slots);
  }

  void export_page(PageId page, std::span<std::byte> into) const override {
    gpu_->copy(into.data(), cache_.page(page), into.size());
  }

  void import_page(PageId page, std::span<const std::byte> from) override {
    cache_.import_page(page, from);
  }

 private:
  uint32_t width_of(NodeId id) const { return graph_.nodes[id].width; }

  void write_step(const Batch& batch) {
    frame_.begin(batch);
    attention_.begin_step();
    write_turns();
    std::map<NodeId, std::vector<Copy::Piece>> crossings = held_rows();
    for (const FusedStep& step : steps_) {
      const Node& node = graph_.nodes[step.last];
      // A Pick leaves its picks there, and a rank may take its own queries in between.
      if (!std::holds_alternative<Attention>(node.op) &&
          !std::holds_alternative<Rearrange>(node.op))
        script_.free_scratch();
      products_.multiply(step.products);
      frame_.select(step.last);
      if (!frame_.rows().empty() && (step.products.empty() || step.products.back().gate))
        std::visit([&](const auto& op) { apply(op, step.last); }, node.op);
      if (const auto found = crossings.find(step.last); found != crossings.end())
        script_.copy(found->second);
    }
  }

  // Every layer turns a row by the same angles.
  void write_turns() {
    turns_.clear();
    for (const Rotary& rotary : graph_.rotaries) {
      const size_t each = 2 * rotary.frequencies.size();
      std::vector<float> turns(frame_.rows().size() * each);
      for (const BatchRow& row : frame_.rows())
        rotary.write_turns(row.position(), &turns[row.in_batch * each]);
      turns_.push_back(script_.put(turns));
    }
  }

  // By the node after which they pass between its buffer and the cache.
  std::map<NodeId, std::vector<Copy::Piece>> held_rows() const {
    std::map<NodeId, std::vector<Copy::Piece>> crossings;
    const size_t bytes = graph_.residual_width() * sizeof(float);
    for (const BatchRow& row : frame_.rows()) {
      const RowGroup& group = *row.group;
      const auto value_at = [&](NodeId cut) {
        return reinterpret_cast<std::byte*>(frame_.at(graph_.residual_at(cut), row));
      };
      const std::byte* from = group.begin > 0 ? cache_.held(group.held_in[row.in_group]) : nullptr;
      if (from)
        crossings[graph_.residual_at(group.begin)].push_back({from, value_at(group.begin), bytes});
      if (group.held_out.empty()) continue;
      // The pieces of one launch have no order, so a row that leaves where it enters goes straight.
      const NodeId node = graph_.residual_at(group.end);
      if (!from || node != graph_.residual_at(group.begin)) from = value_at(group.end);
      crossings[node].push_back({from, cache_.held(group.held_out[row.in_group]), bytes});
    }
    return crossings;
  }

  void collect_reports() {
    shares_.clear();
    for (const auto& [group, report] : attention_.shares)
      std::ranges::copy(script_.fetched(report.values, report.count), std::back_inserter(shares_));
    glimpses_.clear();
    const NodeId hidden = graph_.nodes.back().inputs[0];
    frame_.select(graph_.logits());
    for (const BatchRow& row : frame_.rows()) {
      if (!row.is_last() || row.group->glimpse == Glimpse::none) continue;
      if (row.group->glimpse == Glimpse::hidden) {
        gpu_->copy(glimpses_.emplace_back(width_of(hidden)).data(), frame_.at(hidden, row),
                   width_of(hidden) * sizeof(float));
        continue;
      }
      const auto [values, count, heads] = attention_.glimpses.at(row.group);
      std::vector<float>& mean = glimpses_.emplace_back(count / heads);
      for (size_t i = 0; const float share : script_.fetched(values, count))
        mean[i++ % mean.size()] += share / static_cast<float>(heads);
    }
  }

  void apply(const OneOf<Linear, EmbedType, ScaleBy, UnitNorm, HeadLinear, PoolPage, StoreIndex,
                         FastWeights> auto&,
             NodeId) {
    invariant(false, "an op has no kernel");
  }

  template <class Index>
  void look_up(WeightId table, NodeId id, Index index_of) {
    std::vector<uint32_t> indices(frame_.rows().size());
    std::ranges::transform(frame_.rows(), indices.begin(), index_of);
    const Weight& weight = graph_.weights[table];
    invariant(std::ranges::max(indices) < weight.rows,
              "a token or position lies outside its table");
    script_.launch(LookUp{weight.format, weights_.tiles(table), width_of(id), frame_.places(),
                          script_.put(indices), frame_.at(id)},
                   {indices.size()});
  }

  void apply(const Embed& op, NodeId id) {
    look_up(op.table, id,
            [&](const BatchRow& row) { return graph_.weights[op.table].row_of(row.token()); });
    std::vector<Copy::Piece> pieces;
    for (const BatchRow& row : frame_.rows()) {
      const auto given = std::ranges::find(row.group->given, row.position(), &GivenRow::position);
      if (given == row.group->given.end()) continue;
      invariant(given->values.size() == width_of(id), "a given row has the wrong width");
      pieces.push_back(floats_piece(script_.put(given->values), frame_.at(id, row), width_of(id)));
    }
    script_.copy(pieces);
  }

  void apply(const EmbedPosition& op, NodeId id) { look_up(op.table, id, &BatchRow::position); }

  void pointwise(NodeId id, Pointwise::Kind kind, Activation activation = {}, float factor = 0) {
    const std::vector<NodeId>& inputs = graph_.nodes[id].inputs;
    script_.launch(
        Pointwise{kind, activation, factor, frame_.places(), frame_.at(inputs[0]),
                  width_of(inputs[0]), frame_.at(inputs.back()), width_of(id), frame_.at(id)},
        frame_.grid_over(width_of(id)));
  }

  void apply(const Scale& op, NodeId id) { pointwise(id, Pointwise::Kind::scale, {}, op.factor); }
  void apply(const Add&, NodeId id) { pointwise(id, Pointwise::Kind::add); }
  void apply(const Activate& op, NodeId id) {
    pointwise(id, Pointwise::Kind::activate, op.activation);
  }
  void apply(const Gate& op, NodeId id) { pointwise(id, Pointwise::Kind::gate, op.activation); }

  void normalise(NodeId id, WeightId weight, const float* bias, float offset, float epsilon) {
    constexpr size_t values_a_thread = 8;
    const auto run = static_cast<uint32_t>(graph_.weights[weight].rows);
    const size_t warps =
        std::min<size_t>(most_block_warps, ceil_div(run, values_a_thread * warp_lanes));
    script_.launch(Normalise{frame_.places(), frame_.input(id, 0), width_of(id), run,
                             weights_.vector(weight), bias, offset, epsilon, frame_.at(id)},
                   {frame_.rows().size(), width_of(id) / run}, warps * warp_lanes);
  }

  void apply(const RmsNorm& op, NodeId id) {
    normalise(id, op.weight, nullptr, op.offset, op.epsilon);
  }

  void apply(const LayerNorm& op, NodeId id) {
    normalise(id, op.weight, weights_.vector(op.bias), 0, op.epsilon);
  }

  void apply(const Rope& op, NodeId id) {
    script_.launch(Rotate{frame_.places(), frame_.input(id, 0), width_of(id),
                          static_cast<uint32_t>(op.head_dim),
                          static_cast<uint32_t>(graph_.rotaries[op.rotary].frequencies.size()),
                          turns_[op.rotary], frame_.at(id)},
                   frame_.grid_over(width_of(id)));
  }

  void apply(const OneOf<StoreKv, BoundKeys, Pick, Attention> auto& op, NodeId id) {
    attention_.apply(op, id);
  }

  void apply(const Experts& op, NodeId id) { products_.apply(op, id); }

  // Only as a rank takes some columns of a value.
  void apply(const Rearrange& op, NodeId id) {
    std::vector<Copy::Piece> pieces;
    for (const BatchRow& row : frame_.rows()) {
      const float* from = frame_.at(graph_.nodes[id].inputs[0], row);
      for (float* to = frame_.at(id, row); const Rearrange::Run& run : op.runs) {
        pieces.push_back(floats_piece(from + run.first, to, run.count));
        to += run.count;
      }
    }
    script_.copy(pieces);
  }

  void apply(const Gather& op, NodeId id) {
    const std::vector<BatchRow>& rows = frame_.rows();
    const Parcels parcels(op, width_of(id), rows);
    auto* values = script_.scratch<float>(parcels.values());
    std::vector<Copy::Piece> packed;
    std::vector<Copy::Piece> unpacked;
    for (size_t i = 0; i < rows.size(); ++i) {
      const Run place = parcels.place(ranks_->own(), i);
      packed.push_back(floats_piece(frame_.at(graph_.nodes[id].inputs[0], rows[i]),
                                    values + place.first, place.count));
      parcels.each_piece(i, [&](size_t start, const Run& columns) {
        unpacked.push_back(
            floats_piece(values + start, frame_.at(id, rows[i]) + columns.first, columns.count));
      });
    }
    script_.copy(packed);
    script_.pause_for([this, parcels, values] { parcels.exchange(*ranks_, values); });
    script_.copy(unpacked);
  }

  std::vector<Stretch> stretches(size_t layer) {
    std::vector<Stretch> all;
    for (const BatchRow& row : frame_.rows()) {
      if (row.in_group > 0) continue;
      all.push_back({attention_.pages_of(*row.group, layer), static_cast<uint32_t>(row.in_batch),
                     static_cast<uint32_t>(row.group->rows()), row.slot(layer) == 0});
    }
    return all;
  }

  void apply(const Convolve& op, NodeId id) {
    const size_t layer = graph_.nodes[id].layer.value();
    const RecurrentShape& shape = graph_.layers[layer].recurrent.value();
    const StatePieces pieces(shape);
    const std::vector<Stretch> all = stretches(layer);
    const PieceView histories{cache_.page(0), layout().bytes, pieces.histories.bytes,
                              static_cast<uint32_t>(pieces.matrices.pages(layout().bytes))};
    script_.launch(
        ConvolveRows{histories, script_.put(all), frame_.input(id, 0), width_of(id),
                     static_cast<uint32_t>(shape.taps), weights_.vector(op.taps), frame_.at(id)},
        {all.size(), pieces.histories.count}, StatePieces::piece_channels);
  }

  void apply(const DeltaRule& op, NodeId id) {
    const size_t layer = graph_.nodes[id].layer.value();
    const RecurrentShape& shape = graph_.layers[layer].recurrent.value();
    const std::vector<Stretch> all = stretches(layer);
    const UpdateDeltas task{
        .matrices = {cache_.page(0), layout().bytes, StatePieces(shape).matrices.bytes, 0},
        .piece_columns = StatePieces::piece_columns,
        .stretches = script_.put(all),
        .in = frame_.input(id, 0),
        .rates = frame_.input(id, 1),
        .strengths = frame_.input(id, 2),
        .log_rates = weights_.vector(op.log_rate),
        .rate_biases = weights_.vector(op.rate_bias),
        .key_heads = static_cast<uint32_t>(shape.key_heads),
        .value_heads = static_cast<uint32_t>(shape.value_heads),
        .key_dim = static_cast<uint32_t>(shape.key_dim),
        .value_dim = static_cast<uint32_t>(shape.value_dim),
        .tiled = shape.tiled,
        .epsilon = DeltaRule::epsilon,
        .out = frame_.at(id)};
    script_.launch(task, {all.size(), shape.value_heads,
                          ceil_div(shape.value_dim, Script::usual_threads / warp_lanes)});
  }

  const Graph& graph_;
  std::shared_ptr<Gpu> gpu_;
  std::unique_ptr<Ranks> ranks_;
  Weights weights_;
  Cache cache_;
  Script script_;
  Frame frame_;
  ProductOps products_;
  AttentionOps attention_;
  std::vector<FusedStep> steps_;
  std::vector<const float*> turns_;  // of this step, for each rotary
  std::vector<float> shares_;
  std::vector<std::vector<float>> glimpses_;
};

}  // namespace

std::unique_ptr<HostExecutor> make_executor(const Graph& graph, const WeightSource& source,
                                            const ExecutorSettings& settings,
                                            std::shared_ptr<Gpu> gpu) {
  return std::make_unique<CudaExecutor>(graph, source, settings, std::move(gpu));
}

}  // namespace sluice::cuda
