#pragma once

#include "text/grammar/strings.h"

namespace sluice {

// Adds what a format of JSON Schema asks of a string. A name that the standard lacks adds nothing,
// and one of its own that we cannot enforce throws Unenforceable.
void add_format(const std::string& format, StringLimits& limits);

}  // namespace sluice
