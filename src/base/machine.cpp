#include "base/machine.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <set>
#include <string>

#include "base/error.h"

namespace sluice {
namespace {

constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();

// The first word after `label` in one of the kernel's files; with no label, its first word.
template <class T>
std::optional<T> kernel_field(const std::filesystem::path& path, std::string_view label = {}) {
  std::ifstream stream(path);
  for (std::string word; !label.empty() && stream >> word && word != label;) {
  }
  T value{};
  return stream >> value ? std::optional(value) : std::nullopt;
}

uint64_t control_group_limit() {
  uint64_t limit =
      kernel_field<uint64_t>("/sys/fs/cgroup/memory/memory.limit_in_bytes").value_or(unlimited);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const auto& part : std::filesystem::path(line.substr(3))) {
      folder /= part.relative_path();
      limit = std::min(limit, kernel_field<uint64_t>(folder / "memory.max").value_or(unlimited));
    }
  }
  return limit;
}

}  // namespace

size_t usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  std::set<int> cores;  // each named by its first hardware thread
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const auto siblings =
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu);
    cores.insert(kernel_field<int>(siblings).value_or(cpu));
  }
  return cores.size();
}

uint64_t available_memory() {
  const auto kibibytes = kernel_field<uint64_t>("/proc/meminfo", "MemAvailable:");
  return std::min(kibibytes ? *kibibytes * 1024 : unlimited, control_group_limit());
}

// getrusage() would also count what the parent process held before it started us.
uint64_t peak_resident_bytes() {
  return kernel_field<uint64_t>("/proc/self/status", "VmHWM:").value_or(0) * 1024;
}

}  // namespace sluice
