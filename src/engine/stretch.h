#pragma once

#include <optional>

#include "graph/graph.h"

namespace sluice {

// The rows that a request could run next, all through the same nodes.
struct Stretch {
  enum class Kind : uint8_t {
    whole,     // tokens, through every layer
    shallow,   // tokens, up to the first drop layer
    catch_up,  // rows that were held there, through the rest of the layers
    scoring,   // the last rows, through a drop layer's attention
    survivors  // from one drop layer to the next, or to the end
  };

  Kind kind;
  size_t rows;
  LayerRange layers;  // in which they take new slots
  size_t first_slot;
  size_t entry_slots = 0;  // that they may see in the layer before those, where they enter
};

}  // namespace sluice
