#pragma once

#include "graph/graph.h"

// Which graphs have hardware.
namespace sluice::dataflow {

// The host does these, and only before the first layer.
template <class Kind>
concept HostOp = OneOf<Kind, Embed, EmbedPosition, Scale>;

template <class Kind>
concept Refused =
    HostOp<Kind> ||
    OneOf<Kind, EmbedType, ScaleBy, UnitNorm, HeadLinear, Rearrange, BoundKeys, PoolPage,
          StoreIndex, Pick, Convolve, DeltaRule, FastWeights, Experts, Gather>;

// Fails with the name of the op, the weight or the limit.
void check_support(const Graph& graph, size_t context);

// The first node after the last layer.
NodeId head_begin(const Graph& graph);

}  // namespace sluice::dataflow
