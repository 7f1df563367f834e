#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "sluice/error.h"

namespace sluice {

// Reports bad input. The message is a sentence that says what to change.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Reports a bug in Sluice itself, as a std::logic_error.
inline void invariant(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

// 1048576 as "1,048,576".
std::string with_commas(uint64_t count);

// 1048576 as "1.0 MiB".
std::string human_bytes(uint64_t bytes);

}  // namespace sluice
