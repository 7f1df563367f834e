#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace sluice {

class Builder;

// A node's output, while the graph is being built.
struct Value {
  Builder* builder;
  NodeId node;

  size_t width() const;
};

Value operator+(Value a, Value b);
Value operator*(Value x, float factor);
Value activate(Activation activation, Value x);
Value gate(Activation activation, Value gates, Value x);
Value unit_norm(Value x, size_t run, float epsilon);
Value rope(const Rotary& rotary, Value x, size_t head_dim);

Value rearrange(const std::vector<Value>& inputs, Rearrange op);

// Stores the keys and values in the layer's cache, and attends to it, or to what `picks` has.
Value attend(Value queries, Value keys, Value values, const KvShape& cache, Attention op,
             std::optional<Value> picks = {});

// Attends to the cache of an earlier layer.
Value attend_to(size_t lender, Value queries, float scale);

// `logits` must be a product, and is used no more.
Value soft_capped(Value logits, float cap);

// Stores one key for each row in the layer's index, and picks the slots whose keys score best.
Value pick_slots(Value queries, Value weights, Value key, size_t budget);

// Adds the ops that have weights, and names those as the checkpoint does: a module "norm" has the
// tensor "norm.weight", after this scope's prefix.
class Scope {
 public:
  Scope(Builder& builder, std::string prefix, std::optional<size_t> layer)
      : builder_(&builder), prefix_(std::move(prefix)), layer_(layer) {}

  size_t index() const { return layer_.value(); }

  Value embed(const std::string& module, size_t vocabulary, size_t width) const;
  Value embed_position(const std::string& module, size_t positions, size_t width) const;
  Value embed_type(const std::string& module, size_t types, size_t width) const;
  Value linear(const std::string& module, Value x, size_t outputs, bool bias = false) const;
  Value head_linear(const std::string& module, Value x, size_t heads, size_t outputs_each) const;

  // A product whose weights are never quantised.
  Value precise_linear(const std::string& module, Value x, size_t outputs, bool bias = false) const;

  // One product for each equal part of a module that fuses several.
  std::vector<Value> split_linear(const std::string& module, Value x, size_t parts,
                                  size_t outputs_each, bool bias) const;

  // Normalises runs of `run` values, or the whole row.
  Value rms_norm(const std::string& module, Value x, float epsilon, float offset = 0,
                 std::optional<size_t> run = {}) const;
  Value rms_norm_by(const std::string& tensor, Value x, float epsilon, float offset = 0,
                    std::optional<size_t> run = {}) const;
  Value scale_by(const std::string& tensor, Value x) const;
  Value layer_norm(const std::string& module, Value x, float epsilon) const;

  // The convolution "<module>.conv1d" of `mixed`, and the delta rule over its result.
  Value delta_rule(const std::string& module, Value mixed, Value rates, Value strengths,
                   const RecurrentShape& shape) const;

  // The experts "<module>.0" and so on, one for each score. `op` needs no `first_weight`.
  Value experts(const std::string& module, Value x, Value scores, size_t hidden, Experts op) const;

  WeightId weight(const std::string& name, std::vector<size_t> shape, size_t part = 0,
                  size_t parts = 1) const;

  // The nodes that follow belong to this step.
  void begin_step(MemoryStep step) const;

 private:
  Builder* builder_;
  std::string prefix_;
  std::optional<size_t> layer_;
};

// Builds a Graph, checking shapes as it goes. A node belongs to the last scope that made one.
class Builder : public Scope {
 public:
  Builder() : Scope(*this, "", std::nullopt) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  // The scopes "<prefix>.0." and so on, to be used in order. The last `borrowing` have no cache.
  std::vector<Scope> layers(const std::string& prefix, size_t count, size_t borrowing = 0);

  // Every weight is f32 until a loader says otherwise.
  Graph finish(Value logits, size_t trained_context);

 private:
  friend class Scope;
  friend struct Value;
  friend Value operator+(Value, Value);
  friend Value operator*(Value, float);
  friend Value activate(Activation, Value);
  friend Value gate(Activation, Value, Value);
  friend Value rope(const Rotary&, Value, size_t);
  friend Value rearrange(const std::vector<Value>&, Rearrange);
  friend Value attend(Value, Value, Value, const KvShape&, Attention, std::optional<Value>);
  friend Value attend_to(size_t, Value, float);
  friend Value soft_capped(Value, float);
  friend Value unit_norm(Value, size_t, float);
  friend Value pick_slots(Value, Value, Value, size_t);

  void enter(std::optional<size_t> layer);
  Value add(Op op, std::vector<NodeId> inputs, size_t width);

  Graph graph_;
  size_t first_borrowing_ = 0;
  std::optional<size_t> current_layer_;
  MemoryStep current_step_ = MemoryStep::model;
};

}  // namespace sluice
