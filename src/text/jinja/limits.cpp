#include "text/jinja/limits.h"

#include <algorithm>
#include <optional>

#include "base/error.h"

namespace sluice::jinja {
namespace {

struct Meter {
  Work allowed;
  Work spent;
};

thread_local std::optional<Meter> meter;

}  // namespace

Budget::Budget(size_t request_values, size_t request_bytes) {
  invariant(!meter, "one rendering has started inside another");
  const auto allowance = [&](uint64_t Work::* unit) {
    return std::min(max_work.*unit, base_work.*unit +
                                        work_per_request_value.*unit * request_values +
                                        work_per_request_byte.*unit * request_bytes);
  };
  meter = Meter{.allowed = {allowance(&Work::steps), allowance(&Work::bytes)}};
}

Budget::~Budget() { meter.reset(); }

void spend_steps(uint64_t steps) {
  if (!meter) return;
  if (steps > meter->allowed.steps - meter->spent.steps) {
    fail("it takes more than the limit of {} steps", with_commas(meter->allowed.steps));
  }
  meter->spent.steps += steps;
}

void spend_bytes(uint64_t bytes) {
  if (!meter) return;
  if (bytes > meter->allowed.bytes - meter->spent.bytes) {
    fail("it builds more than the limit of {} of values", human_bytes(meter->allowed.bytes));
  }
  meter->spent.bytes += bytes;
}

Nesting::Nesting(size_t& depth, size_t limit) : depth_(depth) {
  check_depth(depth + 1, limit);
  ++depth_;
}

void check_depth(size_t depth, size_t limit) {
  if (depth > limit) fail("it nests deeper than the limit of {} levels", limit);
}

}  // namespace sluice::jinja
