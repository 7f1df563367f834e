#include "cli/version.h"

namespace sluice::cli {

std::string_view version() {
  return
#include "version.inc"
      ;
}

}  // namespace sluice::cli
