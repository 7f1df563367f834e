#pragma once

#include "engine/pacer.h"
#include "engine/prefill.h"
#include "engine/prefix_cache.h"

namespace sluice {

// The choice of `--prefill auto`: whether a sparse reading would clearly be the sooner, given what
// the cache has. `empty` is a sequence with no tokens.
bool sparse_is_sooner(const PrefixCache& cache, const RowCost& cost, const Sequence& empty,
                      const PrefixCache::Owner& owner, const SparsePrompt& prompt);

}  // namespace sluice
