#pragma once

#include <functional>

#include "cuda/launch.h"

namespace sluice {

// Runs one block of a kernel, and gives the functions of cuda/kernels/simt.h their meaning
// meanwhile.
void run_block(cuda::Grid place, size_t threads, bool backwards,
               const std::function<void()>& thread);

}  // namespace sluice
