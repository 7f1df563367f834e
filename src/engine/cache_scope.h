#pragma once

#include "base/digest.h"

namespace sluice {

// With whom a request shares the prefix cache.
struct CacheScope {
  Digest salt;             // only with requests that have the same
  bool is_enabled = true;  // if not, with nobody
};

}  // namespace sluice
