#include "base/machine.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/random.h"
#include "base/sizes.h"
#include "base/stopwatch.h"
#include "base/strings.h"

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

// What one control group can still give. Files that it has cached would be let go.
uint64_t room_in(const std::filesystem::path& group, bool is_unified) {
  const auto bytes = [&](const char* file, std::string_view label = {}) {
    return kernel_field<uint64_t>(group / file, label);
  };
  const auto limit = bytes(is_unified ? "memory.max" : "memory.limit_in_bytes");
  const uint64_t held = bytes("memory.stat", is_unified ? "anon" : "total_rss").value_or(0) +
                        bytes("memory.stat", is_unified ? "shmem" : "total_shmem").value_or(0);
  return limit ? *limit - std::min(*limit, held) : unlimited;
}

// The cores' worth of time that one control group may use, rounded up.
uint64_t cores_in(const std::filesystem::path& group, bool is_unified) {
  int64_t quota = 0;
  int64_t period = 0;
  if (is_unified) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    quota = kernel_field<int64_t>(group / "cpu.cfs_quota_us").value_or(0);
    period = kernel_field<int64_t>(group / "cpu.cfs_period_us").value_or(0);
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : unlimited;
}

// The least that any control group around this process allows. Each line of their list is
// "number:controllers:path", with no controllers in version 2.
uint64_t tightest_limit(const std::filesystem::path& root, const std::string& controller,
                        uint64_t (*limit_of)(const std::filesystem::path&, bool is_unified)) {
  uint64_t limit = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    std::string_view path = line;
    take_until(path, ":");
    const std::string controllers = take_until(path, ":").value_or("none");
    if (!controllers.empty() && !(controllers + ",").starts_with(controller + ",")) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const auto& part : std::filesystem::path(path)) {
      folder /= part.relative_path();
      limit = std::min(limit, limit_of(folder, controllers.empty()));
    }
  }
  return limit;
}

}  // namespace

std::string processor_name() {
  std::ifstream stream("/proc/cpuinfo");
  std::map<std::string, std::string, std::less<>> fields;
  for (std::string line; std::getline(stream, line) && !line.empty();) {
    std::string_view value = line;
    if (const auto key = take_until(value, ":")) fields.emplace(trimmed(*key), trimmed(value));
  }
  // Virtual machines give many processors one name.
  if (fields.contains("cpu family"))
    return fmt::format("{} (family {}, model {})", fields["model name"], fields["cpu family"],
                       fields["model"]);
  return "CPU part " + fields["CPU part"];
}

size_t usable_cores(const std::filesystem::path& root) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  std::set<int> cores;  // each named by its first hardware thread
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const auto siblings =
        fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu);
    cores.insert(kernel_field<int>(root / siblings).value_or(cpu));
  }
  return std::min<uint64_t>(cores.size(), tightest_limit(root, "cpu", cores_in));
}

uint64_t available_memory(const std::filesystem::path& root) {
  const auto kibibytes = kernel_field<uint64_t>(root / "proc/meminfo", "MemAvailable:");
  return std::min(kibibytes ? *kibibytes * 1024 : unlimited,
                  tightest_limit(root, "memory", room_in));
}

double storage_read_rate(const std::filesystem::path& scratch) {
  std::vector<uint64_t> words(size_t{4} << 20);
  // A file system might compress anything else.
  for (size_t i = 0; i < words.size(); ++i) words[i] = random_bits(0, i);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  try {
    write_file(scratch, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::remove(scratch, ignored);
    throw;
  }
  const File file(scratch);
  std::filesystem::remove(scratch);
  file.evict();
  const Stopwatch watch;
  file.read(0, bytes);
  return bytes.size() / watch.seconds();
}

std::filesystem::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache && *cache) return std::filesystem::path(cache) / "sluice";
  return home && *home ? std::filesystem::path(home) / ".cache" / "sluice" : "";
}

uint64_t resident_bytes() {
  return kernel_field<uint64_t>("/proc/self/status", "VmRSS:").value_or(0) * 1024;
}

// getrusage() would also count what the parent process held before it started us.
uint64_t peak_resident_bytes() {
  return kernel_field<uint64_t>("/proc/self/status", "VmHWM:").value_or(0) * 1024;
}

}  // namespace sluice
