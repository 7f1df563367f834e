#pragma once

#include <compare>
#include <cstddef>

namespace sluice::dataflow {

// What the host asks of one start: rows of one sequence, in neighbouring slots.
struct Launch {
  size_t layers = 1;
  size_t rows = 1;
  size_t logit_rows = 0;  // so many of the last rows go through the head
  size_t first_slot = 0;

  auto operator<=>(const Launch&) const = default;
};

}  // namespace sluice::dataflow
