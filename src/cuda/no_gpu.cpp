// In place of nvidia_gpu.cu, for a build without the CUDA toolkit.

#include "base/error.h"
#include "cuda/gpu.h"

namespace sluice::cuda {

std::shared_ptr<Gpu> open_gpu() {
  fail(
      "This Sluice was built without the CUDA toolkit. Install it, delete the build folder and "
      "build again, or use --device cpu.");
}

}  // namespace sluice::cuda
