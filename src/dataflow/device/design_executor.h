#pragma once

#include <map>

#include "dataflow/arithmetic.h"
#include "runtime/executor.h"
#include "runtime/weight_source.h"

namespace sluice::dataflow {

// The host's part of running a design: it looks up embeddings, and reads logits as floats. A page
// is exported as each slot's keys and then its values.
class DesignExecutor : public Executor {
 public:
  DesignExecutor(const Graph& graph, const WeightSource& weights, Format kv);

  std::span<const float> run(const Batch& batch) final;
  std::span<const float> attention_shares() const final { return {}; }
  std::span<const std::vector<float>> glimpses() const final { return {}; }
  void fill_page(size_t layer, PageId page, std::span<const float> slots) final;
  const PageLayout& layout() const final { return layout_; }

 protected:
  const Graph& graph() const { return graph_; }
  size_t key_width() const {
    return graph_.layers[0].cache.heads * graph_.layers[0].cache.head_dim;
  }

  // Takes the rows' embeddings, and returns the logits of those that want them.
  virtual std::vector<Fixed> run_layers(const RowGroup& group, std::vector<Fixed> rows) = 0;

 private:
  std::vector<float> embedded(NodeId id, Token token, size_t position) const;

  const Graph& graph_;
  PageLayout layout_;
  std::map<WeightId, std::vector<std::byte>> tables_;
  std::vector<float> logits_;
};

}  // namespace sluice::dataflow
