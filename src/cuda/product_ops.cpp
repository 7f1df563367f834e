#include "cuda/product_ops.h"

namespace sluice::cuda {
namespace {

constexpr size_t pair_outputs = 2 * panel_outputs;

constexpr size_t block_rows(bool is_tall) { return is_tall ? tall_tiles * tile_rows : tile_rows; }

// With fewer rows, most of a tall product's would be padding.
constexpr size_t least_tall_rows = 48;

}  // namespace

// Jobs of one format share a launch, and those that take their input alike share that.
void ProductOps::launch(const Rows& rows, std::span<const Job> jobs) {
  Multiply task{.is_tall = rows.is_tall,
                .closes_gaps = rows.closes_gaps,
                .columns = static_cast<uint32_t>(graph_.weights[jobs[0].weight].columns),
                .rows = rows.targets,
                .experts = rows.experts};
  const size_t tiles = rows.blocks * block_rows(rows.is_tall) / tile_rows;
  const size_t parts = parts_of(task.columns);
  while (!jobs.empty()) {
    const Format format = graph_.weights[jobs[0].weight].format;
    if (!task.input || !has_codes(format) || !has_codes(task.format)) {
      auto* input = script_.scratch<std::byte>(tiles * input_tile_bytes(format, task.columns));
      script_.launch(PrepareInput{format, rows.sources, rows.values, task.columns, input},
                     {tiles, parts}, part_groups * warp_lanes);
      task.input = input;
    }
    task.format = format;
    task.matrices = {};
    Grid grid{rows.blocks, 0, 0};
    for (; grid.z < task.matrices.size() && !jobs.empty() &&
           graph_.weights[jobs[0].weight].format == format;
         jobs = jobs.subspan(1)) {
      task.matrices[grid.z++] = jobs[0].matrix;
      grid.y = std::max(grid.y, ceil_div(jobs[0].matrix.outputs,
                                         pair_outputs * (rows.is_tall ? Multiply::tall_warps : 1)));
    }
    const size_t warps =
        rows.is_tall ? Multiply::tall_warps : ceil_div(parts, ceil_div(parts, most_block_warps));
    script_.launch(task, grid, warps * warp_lanes);
  }
}

void ProductOps::multiply(std::span<const FusedLinear> products) {
  std::vector<std::pair<Rows, std::vector<Job>>> by_rows;
  const auto add = [&](NodeId linear, NodeId output, std::optional<NodeId> residual) {
    frame_.select(output);
    const size_t count = frame_.rows().size();
    if (count == 0) return;
    const uint32_t* places = frame_.places();
    if (by_rows.empty() || by_rows.back().first.targets != places) {
      const bool is_tall = count >= least_tall_rows;
      by_rows.push_back({{frame_.input(linear, 0), places, places, nullptr,
                          ceil_div(count, block_rows(is_tall)), is_tall, output == graph_.logits()},
                         {}});
    }
    const auto& op = std::get<Linear>(graph_.nodes[linear].op);
    by_rows.back().second.push_back({op.weight,
                                     {.tiles = weights_.tiles(op.weight),
                                      .outputs = static_cast<uint32_t>(graph_.nodes[linear].width),
                                      .bias = op.bias ? weights_.vector(*op.bias) : nullptr,
                                      .residual = residual ? frame_.at(*residual) : nullptr,
                                      .out = frame_.at(output)}});
  };
  for (const FusedLinear& fused : products) {
    if (fused.gate) add(*fused.gate, *fused.gate, std::nullopt);
    add(fused.linear, fused.gate ? fused.linear : fused.output, fused.residual);
  }
  for (const auto& [rows, jobs] : by_rows) launch(rows, jobs);
}

ProductOps::Job ProductOps::expert_job(WeightId first, size_t choices) {
  const size_t outputs = graph_.weights[first].rows;
  return {first,
          {.experts = weights_.of_experts(first),
           .outputs = static_cast<uint32_t>(outputs),
           .out = script_.scratch<float>(choices * outputs)}};
}

float* ProductOps::hidden_rows(const Experts& op, const Rows& rows, size_t choices) {
  const std::array ups = {expert_job(op.gate(0), choices), expert_job(op.up(0), choices)};
  launch(rows, ups);
  const uint32_t hidden = ups[0].matrix.outputs;
  script_.launch(Pointwise{Pointwise::Kind::gate, op.activation, 0, nullptr, ups[0].matrix.out,
                           hidden, ups[1].matrix.out, hidden, ups[1].matrix.out},
                 {choices, ceil_div(hidden, Script::usual_threads)});
  return ups[1].matrix.out;
}

// They lie together here, but at their places in the batch on the way to and from other ranks.
void ProductOps::move_hidden_rows(const Experts& op, NodeId id, float* hidden) {
  const bool leave = op.part == Experts::Part::hidden;
  const NodeId node = leave ? id : graph_.nodes[id].inputs[0];
  const size_t width = graph_.nodes[node].width;
  std::vector<Copy::Piece> pieces;
  for (const BatchRow& row : frame_.rows()) {
    float* place = frame_.at(node, row);
    pieces.push_back(leave ? floats_piece(hidden, place, width)
                           : floats_piece(place, hidden, width));
    hidden += width;
  }
  script_.copy(pieces);
}

void ProductOps::apply(const Experts& op, NodeId id) {
  const size_t experts = graph_.nodes[graph_.nodes[id].inputs[1]].width;
  const size_t choices = frame_.rows().size() * op.active;
  const Route route{frame_.places(),
                    frame_.input(id, 1),
                    static_cast<uint32_t>(experts),
                    static_cast<uint32_t>(op.active),
                    op.renormalises,
                    script_.scratch<uint32_t>(choices),
                    script_.scratch<float>(choices)};
  script_.launch(route, {frame_.rows().size()}, warp_lanes);

  const bool is_tall = choices >= least_tall_rows * experts;
  const size_t each = block_rows(is_tall);
  const size_t blocks = choices / each + std::min(experts, choices);
  const GroupByExpert grouping{route,
                               static_cast<uint32_t>(choices),
                               static_cast<uint32_t>(each),
                               static_cast<uint32_t>(blocks),
                               script_.scratch<uint32_t>(blocks),
                               script_.scratch<uint32_t>(blocks * each),
                               script_.scratch<uint32_t>(blocks * each)};
  script_.launch(grouping, {}, round_up(experts, warp_lanes));

  Rows rows{frame_.input(id, 0),    grouping.rows, grouping.place_choices,
            grouping.block_experts, blocks,        is_tall};
  float* hidden = op.part == Experts::Part::output
                      ? script_.scratch<float>(choices * graph_.weights[op.down(0)].columns)
                      : hidden_rows(op, rows, choices);
  if (op.part != Experts::Part::whole) move_hidden_rows(op, id, hidden);
  if (op.part == Experts::Part::hidden) return;
  rows.values = hidden;
  rows.sources = rows.targets;
  const Job down = expert_job(op.down(0), choices);
  launch(rows, {&down, 1});
  script_.launch(Mix{route, down.matrix.out, down.matrix.outputs, frame_.at(id)},
                 frame_.grid_over(down.matrix.outputs));
}

}  // namespace sluice::cuda
