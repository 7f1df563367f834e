#pragma once

#include <cstddef>
#include <optional>
#include <variant>

#include "tensor/activation.h"

// Every op maps rows to rows. Only Attention looks at other rows, through its layer's cache.
namespace sluice {

using WeightId = size_t;

// The table's row for the token.
struct Embed {
  WeightId table;
};

// The table's row for the position.
struct EmbedPosition {
  WeightId table;
};

struct Scale {
  float factor;
};

struct Add {};

// Normalises each run of as many values as the weight has, and multiplies by offset + weight.
struct RmsNorm {
  WeightId weight;
  float epsilon;
  float offset;
};

struct LayerNorm {
  WeightId weight;
  WeightId bias;
  float epsilon;
};

struct Linear {
  WeightId weight;
  std::optional<WeightId> bias;
};

struct Activate {
  Activation activation;
};

// activation(first input) * second input
struct Gate {
  Activation activation;
};

// Turns value i of each head with value i + head_dim / 2, by the row's position.
struct Rope {
  size_t rotary;  // in Graph::rotaries
};

// Stores its inputs, keys and values, in the row's slot of the layer's cache. It has no output.
struct StoreKv {};

// Attends from its input, the queries, to the slots up to the row's own.
struct Attention {
  float scale;
};

using Op = std::variant<Embed, EmbedPosition, Scale, Add, RmsNorm, LayerNorm, Linear, Activate,
                        Gate, Rope, StoreKv, Attention>;

}  // namespace sluice
