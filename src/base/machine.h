#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

namespace sluice {

std::string processor_name();

// The physical cores that this process may run on, or fewer if its control groups have a quota of
// time. `root` holds the kernel's proc and sys.
size_t usable_cores(const std::filesystem::path& root = "/");

// What the system could give us without swapping, within the limits of our control groups.
uint64_t available_memory(const std::filesystem::path& root = "/");

// Bytes a second, from a file of 32 MiB that it writes at `scratch` and removes.
double storage_read_rate(const std::filesystem::path& scratch);

uint64_t resident_bytes();
uint64_t peak_resident_bytes();

// Where Sluice keeps what it can make again. Empty if the user has no home.
std::filesystem::path cache_folder();

}  // namespace sluice
