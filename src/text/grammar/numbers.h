#pragma once

#include "text/grammar/grammar.h"

namespace sluice {

struct Bound {
  long double value;
  bool exclusive;
};

// JSON numbers within all the bounds, with no exponent. They have at most 18 digits before the
// point and, unless `whole`, 9 after it.
Rule number_between(Grammar& grammar, const std::vector<Bound>& lower,
                    const std::vector<Bound>& upper, bool whole);

}  // namespace sluice
