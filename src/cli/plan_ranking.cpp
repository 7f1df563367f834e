#include "cli/plan_ranking.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "api/advice.h"
#include "api/plan_records.h"
#include "cli/terminal.h"
#include "eval/plan_report.h"
#include "plan/units.h"

namespace sluice::cli {
namespace {

// A chat model is worth having only with room for a conversation.
constexpr size_t chat_context = 4096;
constexpr double reading_speed = 10;

struct Wording {
  const char* mark;
  const char* remedy;  // if even the best has this drawback
};

// In the order of Drawback.
constexpr Wording wordings[] = {
    {"", ""},
    {"too slow", "Lower --min-speed to see the best of the slow ones."},
    {"short context", "Those that fit were trained on fewer tokens than this context."},
    {"no room to spare", "Even the smallest needs more memory, or a smaller --context."},
    {"too large", "Even the smallest needs more memory, or a smaller --context."}};

const Wording& wording_of(const Candidate& candidate) {
  return wordings[static_cast<size_t>(candidate.drawback)];
}

std::string command_for(const plan::Plan& plan, const Arguments& arguments) {
  const ModelOptions& options = arguments.options;
  std::string command = "sluice run " + plan.model;
  if (!arguments.plan.quants.empty()) command += " --quant " + plan.quant;
  if (options.kv != ModelOptions().kv) command += " --kv " + options.kv;
  if (options.context) command += fmt::format(" --context {}", *options.context);
  if (options.threads) command += fmt::format(" --threads {}", *options.threads);
  if (options.prefill != "dense") command += " --prefill " + options.prefill;
  return command;
}

void print_candidates(const std::vector<Candidate>& ranked, const Arguments& arguments) {
  Table rows = {{"Command", "Size", "Download", "Memory", "First token", "Tokens/s", ""}};
  for (const Candidate& candidate : ranked) {
    const plan::Plan& plan = candidate.plan;
    rows.push_back(
        {command_for(plan, arguments), fmt::format("{:.1f}B", parameter_count(*plan.graph) / 1e9),
         human_bytes(candidate.download_bytes), human_bytes(plan.estimate.memory.total()),
         plan::duration(plan.estimate.prefill.total.seconds()),
         plan::rounded(plan.estimate.decode_tokens_per_s / plan.job.batch),
         wording_of(candidate).mark});
  }
  print_table(rows);
}

std::string conclusion(const std::vector<Candidate>& ranked, const Arguments& arguments) {
  const Candidate& best = *std::ranges::min_element(ranked, {}, &Candidate::drawback);
  if (!best.is_suitable()) return fmt::format("None suits. {}", wording_of(best).remedy);
  const auto obstacle = obstacle_on(best.plan.hardware);
  if (obstacle && obstacle->is_fatal)
    return fmt::format("The largest that suits, on another engine:\n  {}", best.plan.model);
  return fmt::format("The largest that suits{}:\n  {}",
                     obstacle ? ", at a typical engine's speed" : "",
                     command_for(best.plan, arguments));
}

}  // namespace

void show_ranking(const Arguments& arguments, PlanRequest request, const Device& device) {
  if (request.generate == 0)
    throw UsageError("Models are ranked by decoding, so --generate cannot be 0.");
  request.options.context = request.options.context.value_or(chat_context);
  request.depth = std::max(request.depth, arguments.plan.prompt.value_or(0));
  const double least = arguments.plan.min_speed.value_or(reading_speed);
  const std::vector<Candidate> ranked = rank_chat_models(device, request, least);
  const std::vector<std::string> notes = assumptions_of(ranked[0].plan, request);
  Json records = Json::array();
  for (const Candidate& candidate : ranked) {
    records.emplace_back(record_of(candidate.plan))
        .update(Json{{"suitable", candidate.is_suitable()},
                     {"download_bytes", candidate.download_bytes},
                     {"command", command_for(candidate.plan, arguments)}});
  }
  if (arguments.json) return print_json({{"models", records}, {"notes", notes}});
  if (arguments.plan.csv) {
    std::ranges::for_each(notes, note);
    return print(csv_of(records));
  }
  print(fmt::format(
      "Chat models for {}: predicted\nWanted: {:g} tokens/s (--min-speed) at depth {}, room for {} "
      "tokens (--context), and a fifth of {} to spare\n{}\n\n",
      label_of(device.hardware), least, with_commas(request.depth),
      with_commas(ranked[0].plan.job.context), human_bytes(device.hardware.usable_memory()),
      fmt::join(notes, "\n")));
  print_candidates(ranked, arguments);
  print(fmt::format("\n{}\n", conclusion(ranked, arguments)));
}

}  // namespace sluice::cli
