#include "api/rank_place.h"

#include <sched.h>

#include <cstdlib>

#include "api/device_name.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/strings.h"

namespace sluice {
namespace {

// By default mpirun binds each of two ranks to one core, even with a machine for each. A rank
// that has too few takes those of its launcher.
size_t take_cores(const parallel::Launch& launch, std::optional<size_t> asked) {
  const size_t bound_cores = usable_cores();
  cpu_set_t bound;
  cpu_set_t launcher;
  if (!launch.launcher || sched_getaffinity(0, sizeof bound, &bound) != 0 ||
      sched_getaffinity(*launch.launcher, sizeof launcher, &launcher) != 0)
    return asked.value_or(bound_cores);
  sched_setaffinity(0, sizeof launcher, &launcher);
  const size_t threads = asked.value_or(std::max<size_t>(1, usable_cores() / launch.local_ranks));
  if (threads <= bound_cores) sched_setaffinity(0, sizeof bound, &bound);
  return threads;
}

// The executor takes the first GPU that it can see. A list that is too short gives its last.
void take_gpu(size_t local_rank) {
  constexpr auto variable = "CUDA_VISIBLE_DEVICES";
  const char* visible = std::getenv(variable);
  std::string own = std::to_string(local_rank);
  if (visible) {
    std::string_view rest = visible;
    for (size_t i = 0; i < local_rank; ++i) take_until(rest, ",");
    own = rest.substr(0, rest.find(','));
  }
  setenv(variable, own.c_str(), 1);
}

}  // namespace

void take_place(const parallel::Launch& launch, ModelOptions& options) {
  if (launch.ranks > 1 && (device_design(options) || options.offload))
    fail("A compiled design cannot be split across ranks. Run it without mpirun.");
  options.threads = take_cores(launch, options.threads);
  if (options.device == "cuda") take_gpu(launch.local_rank);
}

}  // namespace sluice
