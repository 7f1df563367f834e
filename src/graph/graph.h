#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/ops.h"
#include "tensor/format.h"

namespace sluice {

using NodeId = size_t;

// The four steps of every kind of memory, and the rest of the model.
enum class MemoryStep : uint8_t { prepare, score, select, apply, model };

struct Node {
  Op op;
  std::vector<NodeId> inputs;  // earlier nodes
  size_t width;                // values in a row of its output
  std::optional<size_t> layer;
  MemoryStep step = MemoryStep::model;
};

// A matrix of outputs by inputs, or a vector, as some rows of a checkpoint's tensor.
struct Weight {
  // Of a rank's weight: which rows it has of the model's.
  struct Share {
    Runs rows;
    size_t whole_rows;
  };

  std::string name;
  std::vector<size_t> tensor_shape;
  size_t first_row = 0;
  size_t rows = 0;  // a vector has a row for each value
  size_t columns = 1;
  Format format = Format::f32;
  std::optional<size_t> layer;
  bool stays_f32 = false;                // it is small, and rounding it would cost much
  std::optional<Format> trained_format;  // blocks that no other blocks would improve on
  size_t copies = 1;  // the first expert's matrix stands for all, until with_every_expert()
  std::optional<Share> share;

  // For a table. A token that another rank has gets any row.
  size_t row_of(size_t token) const {
    if (!share) return token;
    return share->rows[0].holds(token) ? token - share->rows[0].first : 0;
  }

  uint64_t values() const { return uint64_t{copies} * rows * columns; }
  bool is_matrix() const { return tensor_shape.size() == 2; }
};

// Pair i of a head turns by position * frequencies[i], and grows by `scale`.
struct Rotary {
  std::vector<float> frequencies;
  float scale = 1;
  uint32_t position_unit = 1;  // positions are first rounded down to a multiple of this

  // Writes the cosines, and then the sines.
  void write_turns(size_t position, float* turns) const;

  bool operator==(const Rotary&) const = default;
};

// The state that an attention layer keeps for each slot.
struct KvShape {
  size_t heads = 0;
  size_t head_dim = 0;
  std::optional<size_t> window;  // a row sees this many slots, its own included
  bool looks_ahead = false;      // as an encoder does: a row sees all the rows of its group

  size_t first_visible(size_t slot) const {
    return window && slot >= *window ? slot + 1 - *window : 0;
  }
};

// What a layer keeps beside its keys, so that a row can pick among them.
struct IndexShape {
  size_t heads;
  size_t width;        // of an entry
  size_t entry_slots;  // that an entry stands for
  size_t pooled = 0;   // values that PoolPage keeps in a page
};

// The state that a linear-attention layer keeps, whatever the number of rows.
struct RecurrentShape {
  size_t key_heads = 0;
  size_t value_heads = 0;
  size_t key_dim = 0;
  size_t value_dim = 0;
  size_t taps = 0;     // rows in the convolution
  bool tiled = false;  // value heads take key heads 0, 1, 0, 1, and not 0, 0, 1, 1
  size_t hidden = 0;   // if not zero, a head keeps FastWeights of this width, and no convolution

  size_t key_width() const { return key_heads * key_dim; }
  size_t value_width() const { return value_heads * value_dim; }
  size_t channels() const { return 2 * key_width() + value_width(); }
  size_t key_head(size_t value_head) const {
    return tiled ? value_head % key_heads : value_head / (value_heads / key_heads);
  }
};

// Rows may enter or leave the graph at `begin` and at `after_store`. At both, all that they need
// to carry is their tokens and the value of `input`, the residual stream.
struct Layer {
  NodeId input;
  NodeId begin;
  NodeId after_store;
  KvShape cache;
  std::optional<RecurrentShape> recurrent;  // in place of `cache` and `after_store`
  std::optional<IndexShape> index;

  bool attends_to_all() const { return !recurrent && !cache.window; }
};

struct LayerRange {
  size_t begin = 0;
  size_t end = 0;
};

// A model's arithmetic, without its weights' data. Readers get it as const.
struct Graph {
  std::vector<Node> nodes;  // the last gives the logits
  std::vector<Weight> weights;
  std::vector<Rotary> rotaries;
  std::vector<Layer> layers;
  size_t trained_context = 0;

  // So many more layers follow those, and attend to their caches. They store nothing, so like the
  // head they run only for rows that want logits. Their nodes have no layer, but for an Attention,
  // which has the lender's.
  size_t borrowing_layers = 0;

  // For sparse prefill: rising layers that attend to all, and the default of --keep-mass.
  std::vector<size_t> drop_layers;
  double keep_mass = 1;
  bool has_measured_dropping = false;

  bool answers_elsewhere = false;  // an answer's rows run on a device with another arithmetic

  NodeId logits() const { return nodes.size() - 1; }
  size_t depth() const { return layers.size() + borrowing_layers; }
  size_t vocabulary() const { return nodes.back().width; }
  size_t residual_width() const { return nodes[layers[0].input].width; }

  std::optional<size_t> first_drop_layer() const {
    return drop_layers.empty() ? std::nullopt : std::optional(drop_layers.front());
  }

  // The value that rows carry across a layer's `begin` or `after_store`.
  NodeId residual_at(NodeId cut) const;

  // A model with a table of positions cannot go past its end.
  std::optional<size_t> position_limit() const;

  bool is_encoder() const { return layers[0].cache.looks_ahead; }

  // Indices hold 8-bit codes, unless nothing else is rounded either.
  bool scores_in_floats() const { return weights[0].format == Format::f32; }

  // An answer's rows in the first so many slots get the bits that a prompt's would.
  size_t dense_slots() const;
};

// Whether it is the Attention of a layer that has no cache of its own.
inline bool borrows(const Node& node) {
  const auto* op = std::get_if<Attention>(&node.op);
  return op && op->borrows;
}

// Its place in the graph's list, to which it is added if it is new.
size_t rotary_id(Graph& graph, const Rotary& rotary);

// Gives each expert weights of its own, as loading needs. They may be tens of thousands, which a
// plan does without.
Graph with_every_expert(Graph graph);

}  // namespace sluice
