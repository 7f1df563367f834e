#pragma once

#include "runtime/footprint.h"

namespace sluice::plan {

// Prompt rows a step. Longer chunks unpack the weights less often, but take more memory.
size_t default_chunk(const Graph& graph);

struct MemoryParts {
  uint64_t weights = 0;
  uint64_t cache = 0;
  uint64_t scratch = 0;
  uint64_t program = 0;

  uint64_t total() const { return weights + cache + scratch + program; }
};

// What a model takes at any context. The engine is sized by this, and so is every plan.
class MemoryNeeds {
 public:
  struct Settings {
    Format kv = Format::f16;
    size_t chunk = 1;
    size_t sequences = 1;  // whole contexts in the cache
    size_t outputs = 1;    // rows that want logits in one step
    bool stages = false;   // prompts may be read sparsely
    size_t ranks = 1;      // the sizes are then those of any one
  };

  // `graph` must outlive it.
  MemoryNeeds(const Graph& graph, const Settings& settings);

  const PageLayout& layout() const { return footprint_.layout; }
  size_t max_rows(size_t context) const;
  size_t pages(size_t context) const;

  // What must be free, with room for a tokenizer.
  MemoryParts reserved(size_t context) const;

  // What a process with no tokenizer comes to hold, if its longest step has `rows` rows.
  MemoryParts resident(size_t context, size_t rows) const;

  // Up to `most`; zero if not even one token fits.
  size_t largest_context(uint64_t limit, size_t most) const;
  size_t affordable_pages(uint64_t limit, size_t context) const;

 private:
  const Graph& graph_;
  Settings settings_;
  Footprint footprint_;
};

}  // namespace sluice::plan
