#include "eval/ranks_report.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "plan/units.h"

namespace sluice {
namespace {

struct Speed {
  std::string_view phase;
  double plan::Estimate::* rate;
};

std::vector<Speed> speeds_of(const plan::Plan& plan) {
  std::vector<Speed> speeds;
  if (plan.job.prompt > 0) speeds.push_back({"Prefill", &plan::Estimate::prefill_tokens_per_s});
  if (plan.job.generate > 0) speeds.push_back({"Decoding", &plan::Estimate::decode_tokens_per_s});
  return speeds;
}

std::string ranks_text(size_t ranks) {
  return ranks == 1 ? "1 rank" : fmt::format("{} ranks", ranks);
}

}  // namespace

Table plan_by_ranks(const plan::Plan& plan) {
  Table rows = {{"Ranks", "Memory of each", "Fits"}};
  for (const Speed& speed : speeds_of(plan))
    rows[0].insert(rows[0].end(), {fmt::format("{}, tokens/s", speed.phase), "Gain"});
  for (const auto& [ranks, estimate] : plan.by_ranks) {
    rows.push_back({std::to_string(ranks), human_bytes(estimate.memory.total()),
                    estimate.fits ? "yes" : "NO"});
    for (const auto& [phase, rate] : speeds_of(plan)) {
      rows.back().push_back(plan::rounded(estimate.*rate));
      rows.back().push_back(fmt::format("{:.2f}x", estimate.*rate / plan.by_ranks.at(1).*rate));
    }
  }
  return rows;
}

std::string ranks_verdict(const plan::Plan& plan) {
  std::vector<std::string> sentences;
  const auto fitting =
      std::ranges::find_if(plan.by_ranks, [](const auto& row) { return row.second.fits; });
  if (fitting == plan.by_ranks.end()) return "It fits on none of these.";
  if (fitting->first > 1)
    sentences.push_back(fmt::format("Of these, it takes {} to fit.", ranks_text(fitting->first)));
  for (const Speed& speed : speeds_of(plan)) {
    const auto best = std::ranges::max_element(
        fitting, plan.by_ranks.end(), {}, [&](const auto& row) { return row.second.*speed.rate; });
    sentences.push_back(fmt::format("{} is fastest on {}.", speed.phase, ranks_text(best->first)));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace sluice
