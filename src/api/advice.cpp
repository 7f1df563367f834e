#include "api/advice.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "models/quantisation.h"
#include "parallel/columns.h"
#include "plan/devices.h"

namespace sluice {
namespace {

constexpr std::pair<std::string_view, std::string_view> chat_models[] = {
#include "chat_models.inc"
};

// Of the memory that a model could take, so much is left for other programs.
constexpr double spare_share = 0.2;

Drawback drawback_of(const plan::Plan& plan, double least_tokens_per_s) {
  const plan::Estimate& estimate = plan.estimate;
  if (!estimate.fits) return Drawback::too_large;
  if (estimate.needed_bytes > (1 - spare_share) * plan.hardware.usable_memory())
    return Drawback::no_room_to_spare;
  if (plan.job.context > plan.graph->trained_context) return Drawback::short_context;
  const bool is_slow = estimate.decode_tokens_per_s / plan.job.batch < least_tokens_per_s;
  return is_slow ? Drawback::too_slow : Drawback::none;
}

// The least loss of precision that is enough; empty if none is needed.
std::optional<std::string> smaller_formats(const plan::Plan& plan, uint64_t usable) {
  for (const std::string quant : {"", "q8_0", "q4_k_m", "q4_0"}) {
    const Graph graph = quant.empty() ? *plan.graph : quantised(*plan.graph, quant);
    for (plan::Job job = plan.job; const Format kv : {plan.job.kv, Format::q8_0}) {
      job.kv = kv;
      if (memory_needs(graph, plan.hardware, job).reserved(job.context).total() > usable) continue;
      return std::string(trimmed(fmt::format("{}{}{}", quant.empty() ? "" : "--quant ", quant,
                                             kv == plan.job.kv ? "" : " --kv q8_0")));
    }
  }
  return std::nullopt;
}

std::optional<std::string> smaller_batch(const plan::Plan& plan) {
  plan::Job job = plan.job;
  const size_t most = largest_that(job.batch - 1, [&](size_t batch) {
    job.batch = batch;
    return memory_needs(*plan.graph, plan.hardware, job).reserved(job.context).total() <=
           plan.hardware.usable_memory();
  });
  return most > 0 ? std::optional(fmt::format("--batch {}", most)) : std::nullopt;
}

// The smallest of the device's sizes that is enough as the model is, or else with smaller formats.
std::optional<std::string> larger_size(const plan::Plan& plan) {
  const plan::Hardware& hardware = plan.hardware;
  for (const bool may_shrink : {false, true}) {
    for (const uint64_t size : hardware.memory_sizes) {
      const auto flags = smaller_formats(plan, hardware.usable_of(size));
      if (size <= hardware.memory || !flags || (!may_shrink && !flags->empty())) continue;
      return std::string(trimmed(fmt::format("--hardware {}:{} {}", plan::without_size(plan.device),
                                             plan::size_label(size), *flags)));
    }
  }
  return std::nullopt;
}

std::optional<std::string> more_ranks(const plan::Plan& plan) {
  constexpr size_t most_advised = 8;
  plan::Job job = plan.job;
  while (++job.ranks <= std::min(most_advised, parallel::most_ranks(*plan.graph))) {
    if (memory_needs(*plan.graph, plan.hardware, job).reserved(job.context).total() <=
        plan.hardware.usable_memory())
      return fmt::format("--ranks {}", job.ranks);
  }
  return std::nullopt;
}

std::string more_memory(const plan::Plan& plan) {
  const plan::Hardware& hardware = plan.hardware;
  const double needed =
      (plan.estimate.needed_bytes + hardware.reserved) / (1 - hardware.reserved_share);
  return fmt::format("{:.1f} GiB of memory", std::ceil(10 * needed / 0x1p30) / 10);
}

}  // namespace

std::vector<Candidate> rank_chat_models(const Device& device, const PlanRequest& request,
                                        double least_tokens_per_s) {
  const auto& [path, text] = chat_models[0];
  const Json list = parse_json(text, path);
  std::vector<Candidate> candidates;
  for (const Json& entry : list.at("models")) {
    const auto stored =
        entry.contains("gguf") ? std::optional(entry["gguf"].get<std::string>()) : std::nullopt;
    const ModelShape model(entry.at("name"), Config(entry.at("config"), std::string(path)), stored);
    plan::Plan plan = make_plan(model, device, request);
    const Drawback drawback = drawback_of(plan, least_tokens_per_s);
    candidates.push_back({std::move(plan), model.file_bytes(), drawback});
  }
  std::ranges::sort(candidates, std::greater(), [](const Candidate& candidate) {
    return std::pair(candidate.is_suitable(), parameter_count(*candidate.plan.graph));
  });
  return candidates;
}

std::vector<std::string> what_would_fit(const plan::Plan& plan, const PlanRequest& request) {
  std::vector<std::string> ways;
  if (const size_t context = plan.estimate.largest_context; context > 0)
    ways.push_back(fmt::format("{} tokens of prompt and answer together", with_commas(context)));
  if (!ways.empty() && plan.job.context > plan.graph->position_limit().value_or(SIZE_MAX))
    return ways;
  for (const auto& flags :
       {smaller_formats(plan, plan.hardware.usable_memory()), smaller_batch(plan)}) {
    if (flags) ways.push_back(*flags);
  }
  const bool needs_another_model = ways.empty();
  ways.push_back(larger_size(plan).value_or(more_memory(plan)));
  if (const auto flag = more_ranks(plan)) ways.push_back(*flag);
  if (needs_another_model) {
    PlanRequest plain = request;
    plain.options.quant.reset();
    plain.options.drop_layers.clear();
    plain.options.memory = "full";
    plain.ranks = 1;
    const Candidate best = rank_chat_models({plan.device, plan.hardware}, plain, 0).front();
    if (best.is_suitable()) ways.push_back("a smaller model, such as " + best.plan.model);
  }
  return ways;
}

}  // namespace sluice
