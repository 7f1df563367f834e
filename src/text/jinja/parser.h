#pragma once

#include <string_view>

#include "text/jinja/syntax.h"

namespace sluice::jinja {

Program parse(std::string_view source);

}  // namespace sluice::jinja
