#include "parallel/world.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"

namespace sluice::parallel {

namespace {

// A script may stand between it and us.
std::optional<pid_t> find_launcher() {
  for (pid_t pid = getppid(); pid > 1;) {
    const std::filesystem::path folder = fmt::format("/proc/{}", pid);
    std::error_code ignored;
    const auto program = std::filesystem::read_symlink(folder / "exe", ignored).filename();
    for (const char* name : {"orterun", "orted", "prterun", "prte", "prted"}) {
      if (program == name) return pid;
    }
    std::ifstream status(folder / "status");
    for (std::string line; std::getline(status, line, '\t') && !line.ends_with("\nPPid:");) {
    }
    if (!(status >> pid)) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Launch> Launch::of_this_process() {
  const auto number = [](const char* variable) -> size_t {
    const char* text = std::getenv(variable);
    return text ? std::strtoul(text, nullptr, 10) : 0;
  };
  const size_t ranks = number("OMPI_COMM_WORLD_SIZE");
  if (ranks == 0) return std::nullopt;
  return Launch{ranks, std::max<size_t>(1, number("OMPI_COMM_WORLD_LOCAL_SIZE")),
                number("OMPI_COMM_WORLD_LOCAL_RANK"), find_launcher()};
}

std::unique_ptr<World> join_world(const Launch& launch, const LossReporter& report) {
  // Open MPI's own plug-ins look for its symbols.
  void* library = dlopen("libsluice_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    fail(
        "Several ranks need Open MPI: {}. Install the package sluice-mpi, or libopenmpi-dev and "
        "build again.",
        dlerror());
  }
  return std::unique_ptr<World>(
      reinterpret_cast<OpenMpiWorld*>(dlsym(library, "sluice_open_mpi_world"))(launch, report));
}

}  // namespace sluice::parallel
