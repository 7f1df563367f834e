#pragma once

#include "formats/config.h"
#include "graph/builder.h"

namespace sluice {

// In all layers together. Each is three or six weights of the graph.
constexpr size_t max_experts = size_t{1} << 17;

// Qwen's mixture of experts, which stands in for the MLP of some layers or of all.
class Mixture {
 public:
  Mixture(const Config& config, bool has_shared_expert);

  bool is_in(size_t layer) const;
  Value apply(const Scope& layer, Value x, Activation activation) const;

 private:
  size_t experts_;
  size_t active_;
  size_t hidden_;
  std::optional<size_t> shared_hidden_;
  bool renormalises_;
  size_t step_;
  std::vector<size_t> plain_layers_;
};

}  // namespace sluice
