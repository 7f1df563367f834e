#pragma once

#include <span>

#include "formats/json.h"
#include "sluice/options.h"

// Results for programs to read, which the commands, the server and Python share.
namespace sluice {

Json record_of(const Answer& answer);
Json record_of(std::span<const Passage> passages);

}  // namespace sluice
