#pragma once

#include "retrieval/method.h"

namespace sluice {

constexpr size_t most_chunk_tokens = 5000;

constexpr size_t note_tokens(size_t context, std::optional<size_t> budget) {
  return budget.value_or(std::min<size_t>(1024, context / 8));
}

// The model reads the documents a chunk at a time, rewrites its notes after each, and answers from
// the last. Plain text is never held whole. `budget` is the most tokens of the notes.
void answer_from_notes(Inquiry& inquiry, Session& session, std::optional<size_t> budget);

}  // namespace sluice
