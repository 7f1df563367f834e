#include "cuda/weights.h"

#include <algorithm>
#include <cstring>

#include "cuda/arena.h"

namespace sluice::cuda {
namespace {

constexpr size_t piece_values = size_t{1} << 22;
constexpr size_t alignment = 256;

void pack_block(const BlockShape& shape, const std::byte* block, uint32_t row, std::byte* tile) {
  const std::byte* codes = block + 2 * shape.fields_before;
  for (uint32_t i = 0; i < 4 * shape.chunks; ++i)
    std::memcpy(tile + BlockShape::word(row, i / 4, i % 4), codes + 4 * i, 4);
  for (uint32_t i = 0; i < shape.fields_before + shape.fields_after; ++i) {
    std::memcpy(tile + shape.field(row, i),
                block + 2 * i + (i < shape.fields_before ? 0 : 16 * shape.chunks), 2);
  }
}

std::vector<bool> tiled_weights(const Graph& graph) {
  std::vector<bool> is_tiled(graph.weights.size());
  for (WeightId id = 0; id < is_tiled.size(); ++id) is_tiled[id] = graph.weights[id].is_matrix();
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Convolve>(&node.op)) is_tiled[op->taps] = false;
  }
  return is_tiled;
}

}  // namespace

size_t tiled_bytes(Format format, size_t rows, size_t columns) {
  const BlockShape shape = block_shape(format);
  return ceil_div(rows, panel_outputs) * shape.blocks(columns) * shape.tile_bytes();
}

void pack_tiles(Format format, size_t columns, std::span<const std::byte> rows, std::byte* tiles) {
  const BlockShape shape = block_shape(format);
  const size_t stride = row_bytes(format, columns);
  // A row of floats may end within a block.
  std::vector<std::byte> padded(shape.blocks(columns) * shape.bytes());
  for (size_t row = 0; row < rows.size() / stride; ++row) {
    std::ranges::copy(rows.subspan(row * stride, stride), padded.begin());
    std::byte* panel = tiles + tiled_bytes(format, row - row % panel_outputs, columns);
    for (size_t i = 0; i < shape.blocks(columns); ++i)
      pack_block(shape, &padded[i * shape.bytes()], row % panel_outputs,
                 panel + i * shape.tile_bytes());
  }
}

Weights::Weights(const Graph& graph, const WeightSource& source, Gpu& gpu, ThreadPool& pool) {
  struct Piece {
    WeightId weight;
    size_t first_row;
    size_t rows;
  };
  const std::vector<bool> is_tiled = tiled_weights(graph);
  const auto bytes_of = [&](WeightId id, size_t rows) {
    const Weight& weight = graph.weights[id];
    return is_tiled[id] ? tiled_bytes(weight.format, rows, weight.columns)
                        : rows * row_bytes(weight.format, weight.columns);
  };
  std::vector<Piece> pieces;
  size_t total = 0;
  for (WeightId id = 0; id < graph.weights.size(); ++id) {
    const Weight& weight = graph.weights[id];
    const size_t rows = round_up(ceil_div(piece_values, weight.columns), panel_outputs);
    for (size_t row = 0; row < weight.rows; row += rows)
      pieces.push_back({id, row, std::min(rows, weight.rows - row)});
    offsets_.push_back(total);
    total += round_up(bytes_of(id, weight.rows), alignment);
  }
  memory_ = allocate_for("the weights", gpu, total);
  pool.run(pieces.size(), [&](size_t task, size_t) {
    const auto [id, first_row, rows] = pieces[task];
    const Weight& weight = graph.weights[id];
    std::vector<std::byte> bytes(rows * row_bytes(weight.format, weight.columns));
    source.read(weight, first_row, bytes);
    if (is_tiled[id]) {
      std::vector<std::byte> packed(bytes_of(id, rows));
      pack_tiles(weight.format, weight.columns, bytes, packed.data());
      bytes = std::move(packed);
    }
    gpu.copy(memory_.get() + offsets_[id] + bytes_of(id, first_row), bytes.data(), bytes.size());
  });
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Experts>(&node.op); op && op->part != Experts::Part::hidden)
      list_experts(*op, graph.nodes[node.inputs[1]].width, gpu);
  }
}

void Weights::list_experts(const Experts& op, size_t experts, Gpu& gpu) {
  for (const auto matrix : {&Experts::gate, &Experts::up, &Experts::down}) {
    std::vector<const std::byte*> list(experts);
    for (size_t i = 0; i < experts; ++i) list[i] = tiles((op.*matrix)(i));
    const auto bytes = std::as_bytes(std::span(list));
    const Memory& memory = expert_lists_[(op.*matrix)(0)] =
        allocate_for("the weights", gpu, bytes.size());
    gpu.copy(memory.get(), bytes.data(), bytes.size());
  }
}

}  // namespace sluice::cuda
