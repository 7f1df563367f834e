#pragma once

#include "api/planner.h"
#include "plan/edgeprofiler.h"
#include "plan/plan.h"

// Plans for programs to read.
namespace sluice {

Json record_of(const plan::Plan& plan);
// With `notes` and `would_fit`.
Json advised_record_of(const plan::Plan& plan, const PlanRequest& request);
Json record_of(const plan::Plan& plan, const plan::PaperEstimate& paper, size_t sequence);

// A column for each of the records' keys that holds one value.
std::string csv_of(const Json& records);

}  // namespace sluice
