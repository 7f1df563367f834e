#pragma once

#include "engine/pacer.h"
#include "engine/stages.h"

namespace sluice {

// One request's way through its tokens, a stretch at a time. A sparse prompt goes: its lead through
// every layer, the rest up to the first drop layer, then the Stages. Whatever follows it, and all
// of a dense request, goes through every layer.
class Reading {
 public:
  // `sparse` may be null. The arguments must outlive it.
  Reading(const Graph& graph, PagePool& pool, const SparsePrompt* sparse)
      : graph_(graph), pool_(pool), sparse_(sparse), sequence_(graph, pool) {}

  Sequence& sequence() { return sequence_; }
  const Sequence& sequence() const { return sequence_; }

  // From here on its pages depend on the selection, and are of no use to another request.
  bool has_selected() const { return survival_ != nullptr; }

  // Each of these takes all the request's tokens so far. Its last row gives logits.
  Stretch next(std::span<const Token> tokens) const;
  size_t pages_for(std::span<const Token> tokens, size_t rows) const;
  RowGroup take(std::span<const Token> tokens, size_t rows);

  // The last token's row and those of a draft, each with its logits.
  size_t pages_for_draft(size_t length) const;
  RowGroup take_draft(Token last, std::span<const Token> draft);

  // Before finish(). A state cannot forget some of its rows, so it forgets the whole step's.
  void reject(size_t rows);

  // After each step. Scoring rows take theirs from the front of `shares`.
  void finish(std::span<const float>& shares);

  // In tokens, where one that has been through half of the layers counts for half.
  size_t progress() const;

  // Until the first `tokens` have been read. A selection that is not yet made is guessed.
  double work_left(const RowCost& cost, size_t tokens) const;

  // Null for a dense request, and complete when the prompt's logits come.
  std::shared_ptr<const Survival> survival() const { return survival_; }

 private:
  size_t cut() const { return graph_.first_drop_layer().value(); }

  const Graph& graph_;
  PagePool& pool_;
  const SparsePrompt* sparse_;
  Sequence sequence_;
  std::optional<Sequence> before_draft_;
  std::optional<Stages> stages_;
  std::shared_ptr<const Survival> survival_;
};

}  // namespace sluice
