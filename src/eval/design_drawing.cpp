#include "eval/design_drawing.h"

#include <algorithm>
#include <set>

#include "dataflow/printer.h"
#include "dataflow/signature.h"
#include "eval/html.h"
#include "plan/units.h"

namespace sluice {
namespace {

using dataflow::Design;
using dataflow::Kernel;
using dataflow::KernelId;

constexpr size_t box_width = 190;
constexpr size_t box_height = 32;
constexpr size_t column_width = box_width + 14;
constexpr size_t bend_height = 30;
constexpr size_t row_height = box_height + 20 + bend_height;

// A stream, or the way from a Store to its Load.
struct Edge {
  KernelId from;
  KernelId to;
  std::optional<size_t> input;
};

// Puts each kernel in a cell. A stream that skips rows keeps a column to itself on the way.
class Grid {
 public:
  explicit Grid(const Design& design) : cells(design.kernels.size()) {
    for (KernelId id = 0; id < cells.size(); ++id) {
      const Kernel& kernel = design.kernels[id];
      for (size_t i = 0; i < kernel.inputs.size(); ++i)
        edges.push_back({kernel.inputs[i].from.kernel, id, i});
      const auto* load = kernel.as<dataflow::Load>();
      const auto writer = load ? design.writer_of(load->tensor) : std::nullopt;
      if (writer && *writer < id) edges.push_back({*writer, id});
    }
    for (const Edge& edge : edges)
      cells[edge.to].row = std::max(cells[edge.to].row, cells[edge.from].row + 1);
    // A kernel that only constants feed moves down to its consumer.
    for (KernelId id = cells.size(); id-- > 1;) {
      if (is_fed_by_constants(design, id)) cells[id].row = rows_after(id).first - 1;
    }
    for (const bool is_aside : {false, true}) {
      for (KernelId id = 0; id < cells.size(); ++id) {
        if (is_fed_by_constants(design, id) == is_aside) claim_column(id);
      }
    }
  }

  struct Cell {
    size_t row = 0;
    size_t column = 0;
  };
  std::vector<Cell> cells;
  std::vector<Edge> edges;

 private:
  static bool is_fed_by_constants(const Design& design, KernelId id) {
    while (design.kernels[id].is_glue()) id = design.kernels[id].inputs[0].from.kernel;
    const Kernel& source = design.kernels[id];
    return source.as<dataflow::Load>() && design.tensor_of(source).is_constant();
  }

  // The nearest and the furthest of its consumers.
  std::pair<size_t, size_t> rows_after(KernelId id) const {
    std::pair<size_t, size_t> rows{SIZE_MAX, cells[id].row + 1};
    for (const Edge& edge : edges) {
      if (edge.from != id) continue;
      rows = {std::min(rows.first, cells[edge.to].row), std::max(rows.second, cells[edge.to].row)};
    }
    return rows;
  }

  void claim_column(KernelId id) {
    auto& [row, column] = cells[id];
    const size_t end = rows_after(id).second;
    while (taken_.lower_bound({column, row}) != taken_.lower_bound({column, end})) ++column;
    for (size_t at = row; at < end; ++at) taken_.emplace(column, at);
  }

  std::set<std::pair<size_t, size_t>> taken_;  // columns and rows
};

std::string label_of(const Design& design, const DesignActivity& activity, const Edge& edge) {
  if (!edge.input) return "through memory";
  const dataflow::Input& input = design.kernels[edge.to].inputs[*edge.input];
  const Kernel& producer = design.kernels[edge.from];
  const bool is_cache = producer.as<dataflow::Load>() &&
                        design.tensor_of(producer).kind == dataflow::Tensor::Kind::cache;
  double rows = 0;
  for (size_t layer = 0; layer < (producer.is_in_head ? 1 : design.layers.count()); ++layer)
    rows += is_cache ? design.layers.span(layer, activity.slot) : 1;
  const dataflow::Itensor type = type_at(design, input.from);
  return fmt::format(
      "{}, depth {}",
      plan::quantity(activity.tokens_per_s * rows * type.tokens() * type.token_bits() / 8, "B/s"),
      input.depth);
}

// Each stream has its own ends on both kernels, and changes column just above its consumer.
std::string drawn_edge(const Design& design, const Grid& grid, const Edge& edge,
                       const std::string& label) {
  constexpr size_t pin_gap = 16;
  const auto& from = grid.cells[edge.from];
  const auto& to = grid.cells[edge.to];
  const size_t output = edge.input ? design.kernels[edge.to].inputs[*edge.input].from.index : 0;
  const size_t start = from.column * column_width + pin_gap * (1 + output);
  const size_t end = to.column * column_width + pin_gap * (1 + edge.input.value_or(0));
  const size_t top = from.row * row_height + box_height;
  const size_t bottom = to.row * row_height;
  return fmt::format(
      R"svg(<path d="M{} {}V{}L{} {}v5l-3 -5h6l-3 5" style="stroke: hsl({} 70% 42%)"/>)svg"
      R"svg(<text x="{}" y="{}" font-size="10" style="fill: hsl({} 70% 42%)">{}</text>)svg",
      start, top, bottom - bend_height, end, bottom - 5,
      200 + 110 * (output + edge.input.value_or(0)), from.column * column_width + 4 * pin_gap,
      top + 11 * (1 + output), 200 + 110 * (output + edge.input.value_or(0)), label);
}

}  // namespace

std::string drawing_of(const Design& design, const DesignActivity& activity) {
  const auto& [busy, bottleneck, slot, rate] = activity;
  const Grid grid(design);
  std::string shapes;
  for (const Edge& edge : grid.edges)
    shapes += drawn_edge(design, grid, edge, label_of(design, activity, edge));
  for (KernelId id = 0; id < grid.cells.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    shapes += fmt::format(
        R"svg(<g transform="translate({} {})"><title>{}</title>)svg"
        R"(<rect width="{}" height="{}" rx="4" fill="#2b7de9" fill-opacity="{:.2f}" stroke="{}")"
        R"( stroke-width="{}" stroke-dasharray="{}"/><text x="5" y="13">{}</text>)"
        R"(<text x="5" y="27" font-size="10">{} {}, busy {:.1f}%, die {}</text></g>)",
        grid.cells[id].column * column_width, grid.cells[id].row * row_height,
        html::escaped(describe(design, kernel)), box_width, box_height, 0.04 + 0.7 * busy[id],
        id == bottleneck ? "#e02020" : "#888", id == bottleneck ? 3 : 1,
        kernel.is_mover() ? "4 3" : "none",
        html::escaped(kernel.name.size() > 28 ? "…" + kernel.name.substr(kernel.name.size() - 27)
                                              : kernel.name),
        kernel.is_mover() ? design.tensor_of(kernel).place.channels : kernel.lanes,
        kernel.is_mover() ? "channels" : "lanes", 100 * busy[id], kernel.die);
  }
  const size_t width =
      (std::ranges::max(grid.cells, {}, &Grid::Cell::column).column + 1) * column_width;
  const size_t height = (std::ranges::max(grid.cells, {}, &Grid::Cell::row).row + 1) * row_height;
  return fmt::format(
      R"(<div class="wide"><svg viewBox="-2 -2 {0} {1}" role="img" aria-label="The dataflow graph")"
      R"( style="width: {0}px; --ink: #888">{2}</svg></div>)",
      width, height, shapes);
}

}  // namespace sluice
