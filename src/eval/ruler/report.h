#pragma once

#include "eval/ruler/outcome.h"

namespace sluice::ruler {

// A page with the tables, time saved against quality, and the first prompt of each task shaded by
// how deep its tokens went.
std::string report(const Outcome& outcome, const Tokenizer& tokenizer, std::string_view title);

}  // namespace sluice::ruler
