#pragma once

#include <cstdint>

namespace sluice {

using Token = int32_t;

}  // namespace sluice
