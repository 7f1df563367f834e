#pragma once

#include <cstddef>
#include <optional>
#include <variant>
#include <vector>

#include "base/overloaded.h"
#include "graph/runs.h"
#include "tensor/activation.h"

// Every op maps rows to rows, and sees other rows only through its layer's state.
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

// The table's first row, or its second for the second text of a pair.
struct EmbedType {
  WeightId table;
};

struct Scale {
  float factor;
};

// By a weight of one value.
struct ScaleBy {
  WeightId factor;
};

struct Add {};

// Normalises each run of as many values as the weight has, and multiplies by offset + weight.
struct RmsNorm {
  WeightId weight;
  float epsilon;
  float offset;
};

// The same with no weight.
struct UnitNorm {
  size_t run;
  float epsilon;
};

struct LayerNorm {
  WeightId weight;
  WeightId bias;
  float epsilon;
};

struct Linear {
  WeightId weight;
  std::optional<WeightId> bias;
  std::optional<float> cap;  // for the logits, which become cap * tanh(logit / cap)
};

// Each head of the input is multiplied by its own run of the weight's rows.
struct HeadLinear {
  static constexpr size_t output_unit = 16;  // a head's outputs are a multiple of this

  WeightId weight;
  size_t heads;
};

// Each head of the output is these runs of the same head of the inputs, one after another.
struct Rearrange {
  struct Run {
    size_t input;
    size_t first;
    size_t count;
    size_t stride = 1;
  };

  size_t heads;
  std::vector<Run> runs;
};

struct Activate {
  Activation activation;
};

// activation(first input) * second input. A first input of one value serves the whole row.
struct Gate {
  Activation activation;
};

// With n frequencies, turns value i of each head with value i + n, by the row's position. The rest
// of the head stays as it is.
struct Rope {
  size_t rotary;  // in Graph::rotaries
  size_t head_dim;
};

// Stores its inputs, keys and values, in the row's slot of the layer's cache. It has no output.
struct StoreKv {};

// Attends from its input, the queries, to the slots up to the row's own. A second input is a Pick,
// which narrows them.
struct Attention {
  float scale;
  std::optional<WeightId> sinks;  // for each head, the score of one more slot, whose value is zero
  bool borrows = false;           // see Graph::borrowing_layers
};

// Once an index entry's slots are stored, writes for each KV head the negated least of its keys and
// then the greatest, channel by channel. It has no output.
struct BoundKeys {};

// For each head of its input: the greatest, the least and the mean over the page's rows so far.
struct PoolPage {};

// The last row of an index entry's slots stores its input as that entry. It has no output.
struct StoreIndex {};

// Scores the layer's index against its input, the queries, and selects what each KV head attends
// to: the slots of the best entries. Its output is only for Attention.
struct Pick {
  enum class Scorer : uint8_t {
    bound,     // the most that any query of the head's group could score on a key of BoundKeys
    product,   // query . entry / sqrt(width)
    rectified  // the sum over queries of weight * relu(query . entry); weights are a second input
  };

  Scorer scorer;
  size_t budget;                   // in slots, with those that are always kept
  std::optional<float> threshold;  // on the softmax of the scores, in place of the budget
  size_t first_kept = 0;           // entries
  size_t last_kept = 0;
  bool in_prompts = false;  // otherwise only an answer's rows pick
};

// For each value, the SiLU of a weighted sum over this row and those just before it.
struct Convolve {
  WeightId taps;  // values by rows, the oldest row first
};

// Linear attention by the gated delta rule. Its inputs are the queries, keys and values side by
// side, then the rates of decay, then the strengths of writing. Each value head keeps a matrix S:
//
//   S *= exp(-exp(log_rate) * softplus(rate + rate_bias))
//   S += key * (sigmoid(strength) * (value - key . S))
//   out = query . S / sqrt(key_dim)
//
// Queries and keys are first scaled to length 1.
struct DeltaRule {
  static constexpr float epsilon = 1e-6f;  // added to a squared length

  WeightId log_rate;
  WeightId rate_bias;
};

// A small network in each head, which learns as it reads. Its inputs are queries, keys, values and
// rates. With queries and keys scaled to length 1, and f(x) = (silu(x gate) * (x up)) down:
//
//   out = f(query)
//   loss = -sum of softplus(rate) * f(key) . value, over a chunk's rows
//
// After each chunk, the gradient is taken off the matrices, and each of their rows is scaled back
// to the length that it began with.
struct FastWeights {
  static constexpr float epsilon = 1e-6f;  // added to a squared length
  static constexpr size_t matrices = 3;

  WeightId first_weight;  // gate, up and down, each with its heads one below the other
  size_t chunk;
};

// A mixture of gated MLPs. Its inputs are the row and a score for each expert. The `active` best,
// the first of equals, are weighed by the softmax of the scores.
struct Experts {
  // In place of the softmax, weights are `scale` times a sigmoid. Experts are ranked by that
  // sigmoid plus a bias, within the groups whose best two have the highest sums.
  struct Grouping {
    WeightId bias;
    size_t groups;
    size_t kept_groups;
    float scale;
  };

  // In place of the activation: gate * sigmoid(slope * gate) * (up + 1), after the gate has been
  // cut at `limit`, and up at that on both sides.
  struct Clamping {
    float limit;
    float slope;
  };

  // Across ranks it is two nodes. The first gives the chosen experts' hidden rows, the best first,
  // and the second takes those in place of the row.
  enum class Part : uint8_t { whole, hidden, output };

  WeightId first_weight;  // each expert has a gate, an up and a down matrix, then their biases
  size_t active;
  bool renormalises;  // the weights of the active add up to one
  Activation activation;
  std::optional<Grouping> grouping;
  std::optional<Clamping> clamping;
  bool has_biases = false;
  std::optional<WeightId> scales;         // a further factor on each expert's weight
  std::optional<WeightId> second_expert;  // set by with_every_expert()
  Part part = Part::whole;

  size_t weights_each() const { return has_biases ? 6 : 3; }
  WeightId gate(size_t expert) const {
    return expert == 0 ? first_weight : second_expert.value() + weights_each() * (expert - 1);
  }
  WeightId up(size_t expert) const { return gate(expert) + 1; }
  WeightId down(size_t expert) const { return gate(expert) + 2; }
  Linear product(WeightId matrix) const {
    return {matrix, has_biases ? std::optional(matrix + 3) : std::nullopt};
  }
};

// Gives every rank the whole of a row, of which its input has this rank's columns.
struct Gather {
  std::vector<Runs> shares;  // for each rank
  bool by_token = false;     // they are tokens, and the rank with a row's token has all of the row
};

using Op =
    std::variant<Embed, EmbedPosition, EmbedType, Scale, ScaleBy, Add, RmsNorm, UnitNorm, LayerNorm,
                 Linear, HeadLinear, Rearrange, Activate, Gate, Rope, StoreKv, Attention, BoundKeys,
                 PoolPage, StoreIndex, Pick, Convolve, DeltaRule, FastWeights, Experts, Gather>;

// Such an op must see every row, whether or not its output is wanted.
inline bool writes_state(const Op& op) {
  return std::visit(
      []<class Kind>(const Kind&) {
        return OneOf<Kind, StoreKv, BoundKeys, PoolPage, StoreIndex, Convolve, DeltaRule,
                     FastWeights>;
      },
      op);
}

}  // namespace sluice
