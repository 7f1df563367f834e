#pragma once

#include "text/grammar/grammar.h"

namespace sluice {

struct Bound {
  long double value;
  bool exclusive;
};

// JSON numbers within all the bounds. They have at most 30 digits on either side of the point or,
// unless `whole`, one digit before it and an exponent.
Rule number_between(Grammar& grammar, const std::vector<Bound>& lower,
                    const std::vector<Bound>& upper, bool whole);

}  // namespace sluice
