#include "parallel/world.h"

#include <dlfcn.h>

#include <cstdlib>

#include "base/error.h"

namespace sluice::parallel {

Launch Launch::of_this_process() {
  const auto number = [](const char* variable, size_t least) {
    const char* text = std::getenv(variable);
    return std::max<size_t>(least, text ? std::strtoul(text, nullptr, 10) : 0);
  };
  return {number("OMPI_COMM_WORLD_SIZE", 1), number("OMPI_COMM_WORLD_LOCAL_SIZE", 1),
          number("OMPI_COMM_WORLD_LOCAL_RANK", 0)};
}

std::unique_ptr<World> join_world(const LossReporter& report) {
  // Open MPI's own plug-ins look for its symbols.
  void* library = dlopen("libsluice_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    fail("Several ranks need Open MPI: {}. On Debian, install libopenmpi-dev, and build again.",
         dlerror());
  }
  return std::unique_ptr<World>(
      reinterpret_cast<OpenMpiWorld*>(dlsym(library, "sluice_open_mpi_world"))(report));
}

}  // namespace sluice::parallel
