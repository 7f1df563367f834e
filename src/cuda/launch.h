#pragma once

#include <array>
#include <variant>

#include "cuda/layout.h"
#include "tensor/activation.h"

// What each kernel takes, as plain data. Pointers are a GPU's. `rows` lists rows of the batch,
// which keep their places in every buffer. A comment gives the grid, and any size that a block must
// have.
namespace sluice::cuda {

constexpr uint32_t most_block_warps = 16;

// Pieces. Each is whole words, or one half of a word.
struct Copy {
  struct Piece {
    const std::byte* from;
    std::byte* to;
    size_t bytes;
  };

  const Piece* pieces;

  bool operator==(const Copy&) const = default;
};

// Rows.
struct LookUp {
  Format format;
  const std::byte* table;
  uint32_t width;
  const uint32_t* rows;
  const uint32_t* indices;
  float* out;

  bool operator==(const LookUp&) const = default;
};

// Rows, by blocks of values. Without `rows`, it takes them all.
struct Pointwise {
  enum class Kind : uint8_t { scale, add, activate, gate };

  Kind kind;
  Activation activation;
  float factor;
  const uint32_t* rows;
  const float* first;
  uint32_t first_width;
  const float* second;
  uint32_t width;
  float* out;

  bool operator==(const Pointwise&) const = default;
};

// Rows by runs. With a bias it is a LayerNorm.
struct Normalise {
  const uint32_t* rows;
  const float* in;
  uint32_t width;
  uint32_t run;
  const float* weight;
  const float* bias;
  float offset;
  float epsilon;
  float* out;

  bool operator==(const Normalise&) const = default;
};

// Rows, by blocks of values.
struct Rotate {
  const uint32_t* rows;
  const float* in;
  uint32_t width;
  uint32_t head_dim;
  uint32_t half;
  const float* turns;  // for each row of the batch, `half` cosines and then the sines
  float* out;

  bool operator==(const Rotate&) const = default;
};

// Tiles by parts, with a warp for each group.
struct PrepareInput {
  Format weights;
  const uint32_t* rows;  // no_row where a tile has none
  const float* in;
  uint32_t columns;
  std::byte* out;

  bool operator==(const PrepareInput&) const = default;
};

// For a tall product: 64 rows, by `tall_warps` pairs of panels, by matrices. Otherwise: 8 rows, by
// pairs of panels, by matrices, and the warps share out the parts of the sum.
struct Multiply {
  static constexpr uint32_t tall_warps = 4;

  struct Matrix {
    const std::byte* tiles;
    const std::byte* const* experts;  // in place of `tiles`
    uint32_t outputs;
    const float* bias;
    const float* residual;
    float* out;

    bool operator==(const Matrix&) const = default;
  };

  Format format;
  bool is_tall;
  bool closes_gaps;  // the output's rows lie together
  uint32_t columns;
  const std::byte* input;
  const uint32_t* rows;
  const uint32_t* experts;  // for each block of rows; no_row for one that is idle
  std::array<Matrix, 3> matrices;

  bool operator==(const Multiply&) const = default;
};

// A row's place in one layer's cache.
struct CachedRow {
  const uint32_t* pages;
  uint32_t first_page;
  uint32_t row;
  uint32_t slot;
  uint32_t* picks;  // for each KV head, rising strips; null if it attends to all

  SLUICE_HOST_DEVICE uint32_t page_of(uint32_t at) const {
    return pages[at / slots_a_page - first_page];
  }
};

// Rows by KV heads by sides, with a thread for each padded dimension.
struct Store {
  CacheView cache;
  const CachedRow* rows;
  const float* keys;
  const float* values;

  bool operator==(const Store&) const = default;
};

// Up to 16 of one sequence's queries under a KV head, counted through the rows.
struct QueryTile {
  uint32_t first;
  uint32_t count;
};

// What the kernels of attention share.
struct Queries {
  CacheView cache;
  const CachedRow* rows;
  const QueryTile* tiles;
  uint32_t tile_count;
  const float* values;
  uint32_t group;   // query heads to a KV head
  uint32_t window;  // UINT32_MAX for none
  uint32_t picked;  // strips, of a row that picks
  float scale;

  // A block's queries must fit in its shared memory.
  SLUICE_HOST_DEVICE static constexpr uint32_t warps(Format kv) {
    return kv == Format::f32 ? 2 : 4;
  }

  bool operator==(const Queries&) const = default;
};

// A warp for each tile and span, by KV heads, by slices. With `states`, a span is a segment, whose
// state is left for MergeStates. Without, there is one span.
struct Attend {
  Queries queries;
  uint32_t spans;
  float* states;
  float* out;

  // Its values, the greatest score, and the sum of the weights.
  SLUICE_HOST_DEVICE uint32_t state_floats() const { return queries.cache.steps * step_dims + 2; }

  bool operator==(const Attend&) const = default;
};

// Queries by KV heads, with a thread for each dimension.
struct MergeStates {
  Attend attended;

  bool operator==(const MergeStates&) const = default;
};

// A warp for each tile and segment, by KV heads. For each row, head and unit of slots it writes the
// logarithm of their weight.
struct Weigh {
  Queries queries;
  uint32_t segments;
  uint32_t unit_slots;  // one, or a page's
  uint32_t units;
  float* out;

  bool operator==(const Weigh&) const = default;
};

// Rows by query heads. It turns those logarithms into shares of one.
struct ShareOut {
  Weigh weighed;

  bool operator==(const ShareOut&) const = default;
};

// The index of `pages`, as IndexLayout has it. An entry stands for a strip.
struct IndexView {
  CacheView cache;
  size_t entries_offset;
  size_t steps_offset;
  uint32_t entry_bytes;
  bool in_floats;

  SLUICE_HOST_DEVICE std::byte* entry(uint32_t page, uint32_t head, uint32_t index) const {
    return cache.page(page) + entries_offset +
           size_t{head * page_strips + index % page_strips} * entry_bytes;
  }
  SLUICE_HOST_DEVICE float* step(uint32_t page, uint32_t head, uint32_t index) const {
    return reinterpret_cast<float*>(cache.page(page) + steps_offset) + head * page_strips +
           index % page_strips;
  }

  bool operator==(const IndexView&) const = default;
};

// Rows by KV heads, with a thread for each value of an entry.
struct Bound {
  IndexView index;
  const CachedRow* rows;

  bool operator==(const Bound&) const = default;
};

// Blocks of entries, by KV heads, by rows that pick.
struct Score {
  static constexpr uint32_t most_query_bytes = 16384;

  IndexView index;
  const CachedRow* rows;
  const float* queries;
  uint32_t group;
  uint32_t first_kept;
  uint32_t last_kept;
  uint32_t stride;
  uint64_t* ranks;  // which order as the scores do

  SLUICE_HOST_DEVICE uint32_t open_entries(const CachedRow& row) const {
    return row.slot / strip_slots + 1 - first_kept - last_kept;
  }
  SLUICE_HOST_DEVICE uint64_t* ranks_of(uint32_t row, uint32_t head) const {
    return ranks + (size_t{row} * index.cache.heads + head) * stride;
  }

  bool operator==(const Score&) const = default;
};

// Rows by KV heads, with a thread for each value of a byte.
struct Select {
  static constexpr uint32_t threads = 256;

  Score scored;
  uint32_t picked;

  bool operator==(const Select&) const = default;
};

// One sequence's rows in a recurrent layer.
struct Stretch {
  const uint32_t* pages;
  uint32_t first_row;
  uint32_t rows;
  uint32_t starts;  // its state afresh
};

// One kind of StatePieces.
struct PieceView {
  std::byte* pages;
  size_t page_bytes;
  size_t bytes;
  uint32_t first_page;

  SLUICE_HOST_DEVICE float* piece(const Stretch& stretch, uint32_t index) const {
    const size_t a_page = page_bytes / bytes;
    return reinterpret_cast<float*>(
        pages + stretch.pages[first_page + index / a_page] * page_bytes + index % a_page * bytes);
  }

  bool operator==(const PieceView&) const = default;
};

// Stretches by pieces, with a thread for each channel of a piece.
struct ConvolveRows {
  PieceView histories;
  const Stretch* stretches;
  const float* in;
  uint32_t channels;
  uint32_t taps;
  const float* weights;
  float* out;

  bool operator==(const ConvolveRows&) const = default;
};

// Stretches, by value heads, by blocks with a warp for each column of the state.
struct UpdateDeltas {
  static constexpr uint32_t most_key_dim = 256;

  PieceView matrices;
  uint32_t piece_columns;
  const Stretch* stretches;
  const float* in;
  const float* rates;
  const float* strengths;
  const float* log_rates;
  const float* rate_biases;
  uint32_t key_heads;
  uint32_t value_heads;
  uint32_t key_dim;
  uint32_t value_dim;
  bool tiled;
  float epsilon;
  float* out;

  bool operator==(const UpdateDeltas&) const = default;
};

// Rows, with one warp. A row's choices lie together, the best first.
struct Route {
  const uint32_t* rows;
  const float* scores;
  uint32_t experts;
  uint32_t active;
  bool renormalises;
  uint32_t* chosen;
  float* weights;

  bool operator==(const Route&) const = default;
};

// One block, with a thread for each expert. It gives each expert whole blocks of a product's rows.
struct GroupByExpert {
  static constexpr uint32_t most_experts = most_block_warps * warp_lanes;

  Route routed;
  uint32_t choices;
  uint32_t block_rows;
  uint32_t blocks;
  uint32_t* block_experts;
  uint32_t* rows;  // of the batch, for each place
  uint32_t* place_choices;

  bool operator==(const GroupByExpert&) const = default;
};

// Rows, by blocks of values.
struct Mix {
  Route routed;
  const float* results;
  uint32_t width;
  float* out;

  bool operator==(const Mix&) const = default;
};

using Kernel = std::variant<Copy, LookUp, Pointwise, Normalise, Rotate, PrepareInput, Multiply,
                            Store, Attend, MergeStates, Weigh, ShareOut, Bound, Score, Select,
                            ConvolveRows, UpdateDeltas, Route, GroupByExpert, Mix>;

struct Grid {
  size_t x = 1;
  size_t y = 1;
  size_t z = 1;

  bool operator==(const Grid&) const = default;
};

struct Launch {
  Kernel kernel;
  Grid grid;
  size_t threads;  // whole warps

  bool operator==(const Launch&) const = default;
};

}  // namespace sluice::cuda
