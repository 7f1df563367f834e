#pragma once

#include "base/temporary.h"

namespace sluice {

// A new temporary folder, which only the user can read.
class ScratchFolder : public Temporary {
 public:
  ScratchFolder();
};

}  // namespace sluice
