#pragma once

#include "engine/reading.h"
#include "eval/subject.h"

namespace sluice {

// Reads one prompt from an empty cache, in the steps that the engine would take, and times it.
class PromptReader {
 public:
  PromptReader(const Subject& subject, PagePool& pool, std::span<const Token> tokens,
               const Prefill& prefill);

  // These last until the executor runs again.
  std::span<const float> logits() const { return logits_; }

  Sequence& sequence() { return reading_.sequence(); }
  Survival survival() const;
  double seconds() const { return seconds_; }
  double scoring_seconds() const { return scoring_seconds_; }  // selecting included

 private:
  std::optional<SparsePrompt> sparse_;
  Reading reading_;
  std::span<const float> logits_;
  double seconds_ = 0;
  double scoring_seconds_ = 0;
};

}  // namespace sluice
