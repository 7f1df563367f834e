// Linked into a second copy of the program, so that `--device cuda` can be driven without a GPU.

#include <cstdlib>

#include "support/emulated_gpu.h"

namespace sluice::cuda {

std::shared_ptr<Gpu> open_gpu() {
  const char* mebibytes = std::getenv("SLUICE_EMULATED_MIB");
  return std::make_shared<EmulatedGpu>(std::stoull(mebibytes ? mebibytes : "1024") << 20);
}

}  // namespace sluice::cuda
