#include "cpu/weights.h"

#include <algorithm>

#include "base/sizes.h"
#include "cpu/packing.h"
#include "runtime/footprint.h"
#include "tensor/codec.h"

namespace sluice::cpu {
namespace {

static_assert(panel_rows == lanes);

// Loading goes piece by piece, so that only the packed copy of a model is ever resident.
constexpr size_t piece_values = size_t{1} << 18;

struct Piece {
  WeightId weight;
  size_t first_row;
  size_t rows;
};

size_t aligned_bytes(const Weight& weight) { return round_up(weight_bytes(weight), 64); }

}  // namespace

Weights::Weights(const Graph& graph, const WeightSource& source, ThreadPool& pool)
    : weights_(graph.weights) {
  size_t total = 0;
  for (const Weight& weight : weights_) total += aligned_bytes(weight);
  bytes_ = Buffer(total);

  std::vector<Piece> pieces;
  std::byte* next = bytes_.data();
  for (const Weight& weight : weights_) {
    const size_t rows = round_up(ceil_div(piece_values, weight.columns), lanes);
    for (size_t row = 0; row < weight.rows; row += rows) {
      pieces.push_back({starts_.size(), row, std::min(rows, weight.rows - row)});
    }
    starts_.push_back(next);
    next += aligned_bytes(weight);
  }

  std::vector<Buffer> staging(pool.threads());
  pool.run(pieces.size(), [&](size_t task, size_t thread) {
    const Piece& piece = pieces[task];
    const Weight& weight = weights_[piece.weight];
    const size_t stride = row_bytes(weight.format, weight.columns);
    std::byte* packed = starts_[piece.weight] + piece.first_row * stride;
    staging[thread].reserve(piece.rows * stride);
    std::byte* rows = staging[thread].data();
    source.read(weight, piece.first_row, {rows, piece.rows * stride});
    // A panel of one f32 column is the vector itself.
    for (size_t row = 0; row < piece.rows; ++row) {
      pack_row(weight.format, rows + row * stride, weight.columns, row % lanes,
               packed + row / lanes * lanes * stride);
    }
  });
}

Product Weights::product(const Linear& op) const {
  const Weight& weight = weights_[op.weight];
  return {.panels = starts_[op.weight],
          .panel_bytes = lanes * row_bytes(weight.format, weight.columns),
          .format = weight.format,
          .bias = op.bias ? vector(*op.bias) : nullptr};
}

void Weights::look_up(WeightId table, size_t row, float* out) const {
  const Weight& weight = weights_[table];
  invariant(row < weight.rows, "a token or position lies outside its table");
  std::vector<std::byte> stored(row_bytes(weight.format, weight.columns));
  const std::byte* panel = starts_[table] + row / lanes * lanes * stored.size();
  unpack_row(weight.format, panel, weight.columns, row % lanes, stored.data());
  decode(weight.format, stored.data(), {out, weight.columns});
}

}  // namespace sluice::cpu
