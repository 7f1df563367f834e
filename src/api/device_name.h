#pragma once

#include "sluice/options.h"

namespace sluice {

// A compiled design, as --device or --offload names it.
struct DesignName {
  enum class Kind : uint8_t { sim, emulate, cpu, xrt };

  Kind kind;
  std::string folder;
  bool is_automatic = false;  // the planner decides when to use it
};

// Each is nothing if the flag names none, and fails if it cannot be read.
std::optional<DesignName> device_design(const ModelOptions& options);
std::optional<DesignName> offload_design(const ModelOptions& options);

// Fails for a --device or an --offload that no model could use.
void check_devices(const ModelOptions& options);

}  // namespace sluice
