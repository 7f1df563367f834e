#include "api/this_machine.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/stopwatch.h"
#include "base/temporary.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "plan/devices.h"
#include "plan/guess.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

constexpr double calibrated_error = 0.1;

// Of its cores' time, calibration gets about 95% on an idle machine, and half beside a busy
// program.
constexpr double least_quiet_share = 0.7;

size_t threads_of(const ModelOptions& options) { return options.threads.value_or(usable_cores()); }

// Empty if the user has no home.
fs::path calibration_path(size_t threads) {
  const fs::path cache = cache_folder();
  if (cache.empty()) return {};
  // Machines may share a home folder.
  const Digest machine = Digest().then_all(processor_name()).then(usable_cores());
  return cache / "hardware" /
         fmt::format("{:08x}-{}-{}.json", machine.low >> 32, cpu::chosen_isa().name, threads);
}

plan::Hardware guess(size_t threads) {
  plan::Hardware hardware =
      plan::guessed_cpu(cpu::chosen_isa().name, std::min(threads, usable_cores()));
  hardware.name =
      fmt::format("{}, {} kernels, threads {}", processor_name(), cpu::chosen_isa().name, threads);
#if defined(__x86_64__)
  hardware.kind = "x86";
#endif
  return hardware;
}

}  // namespace

plan::Hardware this_machine(const ModelOptions& options) {
  const size_t threads = threads_of(options);
  const fs::path path = calibration_path(threads);
  plan::Hardware hardware = guess(threads);
  if (std::error_code ignored; fs::exists(path, ignored)) {
    try {
      hardware = plan::open_hardware(path);
    } catch (const Error& error) {
      fail("{} Run `sluice calibrate` to write it again.", error.what());
    }
  } else {
    hardware.caveat =
        fmt::format("Its speed is a guess. Run `sluice calibrate{}` to measure it, in under 30 s.",
                    options.threads ? fmt::format(" --threads {}", threads) : "");
  }
  hardware.memory = available_memory();
  hardware.memory_sizes.clear();
  return hardware;
}

Calibration calibrate_this_machine(const ModelOptions& options,
                                   const std::function<void(double share)>& on_progress) {
  const size_t threads = threads_of(options);
  const fs::path path = calibration_path(threads);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) {
    fail("Cannot make the folder \"{}\": {}. Set XDG_CACHE_HOME to a folder that you can write to.",
         path.parent_path().string(), error.message());
  }
  const uint64_t memory = available_memory();
  if (memory < calibration_bytes) {
    fail("Calibration needs {} of memory, but only {} is available. Close other programs.",
         human_bytes(calibration_bytes), human_bytes(memory));
  }
  Temporary draft(fmt::format("{}.{}", path.string(), getpid()));
  plan::Hardware hardware = guess(threads);
  hardware.storage = storage_read_rate(draft.path());
  const Stopwatch watch;
  const std::clock_t start = std::clock();
  hardware = calibrate(hardware, {.threads = threads, .on_progress = on_progress},
                       [](const Graph& graph, const ExecutorSettings& settings) {
                         return cpu::make_executor(graph, RandomWeights(), settings,
                                                   *cpu::chosen_isa().kernels);
                       });
  hardware.memory = memory;
  const double busy_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  const bool was_quiet =
      busy_seconds > least_quiet_share * watch.seconds() * std::min(threads, usable_cores());
  if (was_quiet) hardware.error = calibrated_error;
  hardware.caveat =
      was_quiet ? "Its watts are assumed, not measured, so its energy is a rough guide."
                : "Other programs were running while it was measured, so it may be faster than "
                  "this. Run `sluice calibrate` again when it is idle.";
  hardware.sources = {fmt::format("Measured by `sluice calibrate` on {:%F}, but for the watts.",
                                  fmt::gmtime(std::time(nullptr)))};
  write_file(draft.path(),
             to_json(hardware).dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  if (!draft.keep_as(path)) fail("Cannot write {}: {}.", path.string(), std::strerror(errno));
  return {hardware, path};
}

}  // namespace sluice
