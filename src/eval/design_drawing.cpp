#include "eval/design_drawing.h"

#include <algorithm>
#include <set>

#include "dataflow/printer.h"
#include "dataflow/signature.h"
#include "eval/html.h"

namespace sluice {
namespace {

using dataflow::Design;
using dataflow::Kernel;
using dataflow::KernelId;

constexpr size_t box_width = 190;
constexpr size_t box_height = 32;
constexpr size_t column_width = box_width + 14;
constexpr size_t row_height = box_height + 26;

// The stream into a kernel's input, or out of memory into a Load.
struct Edge {
  KernelId from;
  KernelId to;
  std::string label;
};

// Puts each kernel in a cell. A stream that skips rows keeps a column to itself on the way.
class Grid {
 public:
  explicit Grid(const Design& design) : cells(design.kernels.size()) {
    for (KernelId id = 0; id < cells.size(); ++id) {
      const Kernel& kernel = design.kernels[id];
      for (size_t i = 0; i < kernel.inputs.size(); ++i) {
        const auto& [from, depth, ram] = kernel.inputs[i];
        edges.push_back(
            {from.kernel, id,
             fmt::format("{} bits, depth {}", type_at(design, from).token_bits(), depth)});
      }
      const auto* load = kernel.as<dataflow::Load>();
      const auto writer = load ? design.writer_of(load->tensor) : std::nullopt;
      if (writer && *writer < id) edges.push_back({*writer, id, "through memory"});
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

std::string drawn_edge(const Grid& grid, const Edge& edge) {
  const auto& from = grid.cells[edge.from];
  const auto& to = grid.cells[edge.to];
  const size_t start = from.column * column_width + box_width / 2;
  const size_t end = to.column * column_width + box_width / 2;
  const size_t top = from.row * row_height + box_height;
  const size_t turn = to.row * row_height - 8;
  // The label stands over the stream's own stretch, which no other stream shares.
  const bool skips = to.row > from.row + 1;
  const bool forks = std::ranges::count(grid.edges, edge.from, &Edge::from) > 1;
  return fmt::format(
      R"(<path d="M{} {}V{}H{}v8l-3 -5h6l-3 5"/><text x="{}" y="{}" font-size="10">{}</text>)",
      start, top, turn, end, (forks && !skips ? end : start) + 5,
      top + 13 + (forks && skips ? row_height / 2 : 0), edge.label);
}

}  // namespace

std::string drawing_of(const Design& design, const std::vector<double>& busy, KernelId bottleneck) {
  const Grid grid(design);
  std::string shapes;
  for (const Edge& edge : grid.edges) shapes += drawn_edge(grid, edge);
  for (KernelId id = 0; id < grid.cells.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    shapes += fmt::format(
        R"svg(<g transform="translate({} {})"><title>{}</title>)svg"
        R"(<rect width="{}" height="{}" rx="4" fill="#2b7de9" fill-opacity="{:.2f}" stroke="{}")"
        R"( stroke-width="{}" stroke-dasharray="{}"/><text x="5" y="13">{}</text>)"
        R"(<text x="5" y="27" font-size="10">{} lanes, busy {:.1f}%, die {}</text></g>)",
        grid.cells[id].column * column_width, grid.cells[id].row * row_height,
        html::escaped(describe(design, kernel)), box_width, box_height, 0.04 + 0.7 * busy[id],
        id == bottleneck ? "#e02020" : "#888", id == bottleneck ? 3 : 1,
        kernel.is_mover() ? "4 3" : "none",
        html::escaped(kernel.name.size() > 28 ? "…" + kernel.name.substr(kernel.name.size() - 27)
                                              : kernel.name),
        kernel.lanes, 100 * busy[id], kernel.die);
  }
  const size_t width =
      (std::ranges::max(grid.cells, {}, &Grid::Cell::column).column + 1) * column_width;
  const size_t height = (std::ranges::max(grid.cells, {}, &Grid::Cell::row).row + 1) * row_height;
  return fmt::format(
      R"(<div class="wide"><svg viewBox="-2 -2 {0} {1}" role="img" aria-label="The dataflow graph")"
      R"( style="width: {0}px; max-width: none; --ink: #888">{2}</svg></div>)",
      width, height, shapes);
}

}  // namespace sluice
