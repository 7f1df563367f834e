#pragma once

#include "eval/plan_report.h"

// Whether more machines help, for a plan of several ranks.
namespace sluice {

// A row for each number of ranks, after a row of headings.
Table plan_by_ranks(const plan::Plan& plan);

std::string ranks_verdict(const plan::Plan& plan);

}  // namespace sluice
