#pragma once

#include <vector>

#include "graph/graph.h"

// What a graph asks of any machine, counted from its shapes.
namespace sluice {

enum class OpKind : uint8_t {
  projections,
  experts,
  head,
  attention,
  recurrence,
  elementwise,
  gather
};

std::string_view name_of(OpKind kind);

// The work of one node for one row.
struct RowWork {
  struct Matrix {
    Format format;
    double weights;
  };

  OpKind kind = OpKind::elementwise;
  double values = 0;  // that it reads and writes in the row itself

  std::vector<Matrix> matrices;
  double used_share = 1;  // of those weights, that one row is multiplied by

  double flops_a_slot = 0;  // for each slot of the cache that the row sees
  double cached_values_a_slot = 0;
  std::optional<Format> index_format;  // of those values, if they are not keys and values

  // For Attention: the most slots that a row which picks sees, and whether a prompt's rows do.
  std::optional<double> budget;
  bool picks_in_prompts = false;

  double recurrent_flops = 0;
  double state_values = 0;

  double sent_values = 0;  // to other ranks, by rank 0, which has the most

  // Of so many rows in one step, but for the cache's slots. A value that is read or written counts
  // as one operation.
  double flops(double rows) const;
  double bytes(double rows) const;

  // An expert is read if any row chooses it, and rows are taken to choose at random.
  double read_share(double rows) const;
};

RowWork row_work(const Graph& graph, const Node& node);

// Such as "rms_norm". A product is named after its weight, without the layer.
std::string op_name(const Graph& graph, const Node& node);

// A tied head counts once.
uint64_t parameter_count(const Graph& graph);

// Without the experts that a token does not choose.
uint64_t active_parameter_count(const Graph& graph);

}  // namespace sluice
