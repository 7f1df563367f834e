#pragma once

#include <string_view>

namespace sluice::cli {

// Such as "0.2.0 (commit 1a2b3c4)".
std::string_view version();

}  // namespace sluice::cli
