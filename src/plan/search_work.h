#pragma once

#include <cstddef>

namespace sluice::plan {

// What a selector is asked in one launch.
struct SearchWork {
  size_t searches = 1;
  size_t candidates = 0;  // entries or passages, in each
  size_t terms = 0;
  size_t postings = 0;  // of all the terms
};

}  // namespace sluice::plan
