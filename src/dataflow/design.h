#pragma once

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "dataflow/itensor.h"
#include "dataflow/memory_timing.h"
#include "graph/graph.h"
#include "plan/fabric.h"

// The compiler's passive form of an accelerator. Its kernels run at once, and each stream's type
// describes one row. One block serves every layer, and the head follows the last.
namespace sluice::dataflow {

using plan::Resources;
using KernelId = size_t;
using TensorId = size_t;

// These follow from the widths of the counters in rtl/.
constexpr size_t launch_rows = 32;
constexpr size_t max_layers = 256;
constexpr size_t max_slots = 65536;
constexpr size_t max_head_values = 256;
constexpr size_t max_row_values = 65536;
constexpr size_t max_clients = 64;  // that read one channel, or write it
constexpr size_t burst_words = 16;

// Where a tensor lies. A token is one word from each of its channels, at the same address.
struct Placement {
  size_t first_channel = 0;
  size_t channels = 0;
  size_t fields = 0;      // in a word
  size_t field_bits = 0;  // of memory, for each
  size_t base = 0;        // this and the rest are in words
  size_t words = 0;       // of a row
  size_t stride = 0;      // from one row, position, layer or pass to the next
  size_t end = 0;
};

// In external memory.
struct Tensor {
  enum class Kind : uint8_t {
    matrix,  // one for each layer
    vector,  // one for each layer
    turns,   // one row for each position
    rows,    // one for each row of a launch
    cache    // one row for each slot of each page
  };

  std::string name;
  Kind kind;
  Element element;
  size_t width;
  std::vector<WeightId> weights;  // the first layer's; a vector is repeated to fill the width
  float offset = 0;               // added to a vector's values
  bool interleaves = false;       // a matrix has a tile of each of its weights in turn
  Placement place;

  bool is_constant() const { return kind < Kind::rows; }
};

struct Load {
  TensorId tensor;
  size_t repeats = 1;
};

struct Store {
  TensorId tensor;
};

struct Centre {};

struct Normalise {
  size_t run;
  float epsilon;
};

struct Quantise {};

// Its inputs are a row of codes and the packed matrix. Its lanes are outputs.
struct Multiply {
  size_t columns;
  size_t bits;
  bool reduces_outside = false;  // it takes the row once, and gives all outputs at the end
};

// Each add and multiply takes the next input.
struct Pointwise {
  // In the order that the module has them.
  enum class Step : uint8_t { add, activate, multiply, add_last, shorten };

  std::vector<Step> steps;
  Activation activation = Activation::silu;

  bool has(Step step) const;
};

// Its inputs are the heads and their turns.
struct Rotate {
  size_t head_dim;
};

// Its inputs are queries, keys and values. Its lanes are the cached numbers that it takes a cycle.
struct Attend {
  size_t kv_heads;
  size_t head_dim;
  float scale;
};

// Cuts the products of several matrices apart.
struct Chunk {
  std::vector<size_t> parts;
  bool interleaves;  // a token for each in turn, and not one part after another

  size_t share(size_t part, size_t lanes) const { return interleaves ? 1 : parts[part] / lanes; }
};

struct Fork {
  Itensor type;
  size_t outputs;
};

// Changes either the lanes of a plain stream, or the order of the tiles.
struct Convert {
  Itensor from;
  Itensor to;

  bool reorders() const { return from.lanes() == to.lanes(); }
};

using KernelOp = std::variant<Load, Store, Centre, Normalise, Quantise, Multiply, Pointwise, Rotate,
                              Attend, Chunk, Fork, Convert>;

enum class Ram : uint8_t { lut, block, ultra };

struct Port {
  KernelId kernel;
  size_t index = 0;

  bool operator==(const Port&) const = default;
};

// A stream into a kernel. Next to a Load or a Store, its FIFO is that mover's own.
struct Input {
  Port from;
  size_t depth = 2;
  Ram ram = Ram::lut;
};

struct Kernel {
  std::string name;
  KernelOp op;
  size_t width = 0;  // values in a row of its output
  std::vector<Input> inputs;
  bool is_in_head = false;
  size_t lanes = 1;
  size_t group = 0;
  size_t die = 0;
  Ram ram = Ram::lut;  // of what it holds inside

  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&op);
  }
  bool is_mover() const { return as<Load>() || as<Store>(); }
  bool is_glue() const { return as<Chunk>() || as<Fork>() || as<Convert>(); }
};

// What differs between layers, beside their weights.
struct Layers {
  std::vector<bool> is_local;
  size_t window = 0;         // of those that are
  size_t weight_stride = 0;  // from a weight to the same in the next layer
  std::optional<size_t> rotary;
  std::optional<size_t> local_rotary;

  size_t count() const { return is_local.size(); }

  // The slots that a row sees.
  size_t span(size_t layer, size_t slot) const {
    return is_local[layer] ? std::min(slot + 1, window) : slot + 1;
  }
};

struct Board {
  std::string name;
  plan::Fabric fabric;
  uint64_t memory = 0;
  double clock = 0;  // hertz

  MemoryTiming timing() const {
    return {fabric.peak_bandwidth / fabric.channels, fabric.port_bits, clock};
  }
};

// The board lacks a resource, which the message names.
class DoesNotFit : public Error {
 public:
  DoesNotFit(const std::string& message, double times_over) : Error(message), excess(times_over) {}

  double excess;  // what is needed, over what may be taken
};

enum class Pass : uint8_t { lower, tile, fuse, movers, size_fifos, allocate, search };

struct Design {
  static constexpr TensorId residual = 0;
  static constexpr TensorId logits = 1;

  Board board;
  Layers layers;
  size_t context = 0;
  std::vector<Tensor> tensors;
  std::vector<Kernel> kernels;  // each after those that feed it
  Pass after = Pass::lower;

  size_t pages() const;
  size_t longest_span() const;

  // Makes its name unique.
  KernelId add(Kernel kernel);

  // Restores the order of the kernels, and drops those that lead nowhere.
  void sort();

  std::vector<Port> consumers(Port output) const;
  std::optional<KernelId> writer_of(TensorId tensor) const;

  // The tensor of a Load or a Store.
  const Tensor& tensor_of(const Kernel& mover) const;
};

template <class Named>
std::string unique_name(const std::string& stem, const std::vector<Named>& others) {
  std::string name = stem;
  for (size_t copy = 2; std::ranges::count(others, name, &Named::name) > 0; ++copy)
    name = fmt::format("{}_{}", stem, copy);
  return name;
}

std::string fifo_name(const Kernel& consumer, size_t input);

}  // namespace sluice::dataflow
