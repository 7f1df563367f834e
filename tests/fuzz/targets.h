#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::fuzz {

// A parser, and what the program does with its result. It may throw only Error.
struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();  // which it accepts
};

std::span<const Target> targets();

}  // namespace sluice::fuzz
