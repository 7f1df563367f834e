#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice {

// The physical cores that this process may run on.
size_t usable_cores();

// What the system could give us without swapping, within the limits of our control groups.
uint64_t available_memory();

uint64_t peak_resident_bytes();

}  // namespace sluice
