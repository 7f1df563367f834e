#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "api/advice.h"
#include "api/memory_kind.h"
#include "api/plan_records.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/plan_placement.h"
#include "cli/plan_ranking.h"
#include "cli/terminal.h"
#include "eval/plan_report.h"
#include "eval/ranks_report.h"

namespace sluice::cli {
namespace {

constexpr size_t max_plans = 4096;
constexpr size_t max_report_sections = 16;
constexpr size_t max_advice = 4;
constexpr size_t paper_sequence = 1024;

PlanRequest request_of(const Arguments& arguments) {
  const PlanArguments& plan = arguments.plan;
  const Workload& workload = arguments.workload;
  const PlanRequest request{arguments.options, plan.prompt.value_or(workload.prompt),
                            workload.generate, workload.depth,
                            workload.batch,    plan.keep_rate,
                            plan.ranks,        plan.link.value_or(plan::Link())};
  if (plan.keep_rate && request.options.prefill == "dense")
    throw UsageError("--keep-rate needs --prefill sparse.");
  if (request.workload_tokens() == 0 && !request.options.context)
    throw UsageError("--prompt and --generate are both 0, so there is nothing to plan.");
  // A small --context shortens the default prompt, but not one that was asked for.
  PlanRequest fitted = request;
  if (!plan.quants.empty()) fitted.options.quant = plan.quants[0];
  const size_t context = request.options.context.value_or(SIZE_MAX);
  if (!plan.prompt) fitted.prompt = std::min(fitted.prompt, context);
  if (fitted.workload_tokens() > context && !plan.uses_paper) {
    throw UsageError(fmt::format("This workload needs {} tokens, but --context is {}.",
                                 fitted.workload_tokens(), context));
  }
  return fitted;
}

// The plans that the command line asks for, and what it prints of them.
class Survey {
 public:
  Survey(const Arguments& arguments, PlanRequest request, std::vector<Device> devices)
      : arguments_(arguments), request_(std::move(request)), devices_(std::move(devices)) {
    const PlanArguments& plan = arguments.plan;
    quants_.assign(plan.quants.begin(), plan.quants.end());
    if (quants_.empty()) quants_.emplace_back();
    if (plan.models.size() * devices_.size() * quants_.size() > max_plans)
      throw UsageError(fmt::format("A comparison may have {} rows. Give shorter lists.",
                                   with_commas(max_plans)));
  }

  // A model that cannot be planned does not cost a comparison its other rows.
  bool plan_all() {
    const std::vector<std::string>& names = arguments_.plan.models;
    bool is_whole = true;
    for (const std::string& name : names) {
      try {
        const ModelShape model(name, request_.options);
        for (const Device& device : devices_) {
          for (const std::optional<std::string>& quant : quants_) add(model, device, quant);
        }
      } catch (const Error& error) {
        if (name == names.back() && plans_.empty()) throw;
        report_error(fmt::format("{} is left out. {}", name, error.what()));
        is_whole = false;
      }
    }
    return is_whole;
  }

  void show() const {
    if (arguments_.report) write_file(*arguments_.report, plan_report(plans_, sections_));
    if (arguments_.json)
      return print_json(plans_.size() == 1 && arguments_.plan.models.size() == 1
                            ? records_[0]
                            : Json{{"plans", records_}});
    if (arguments_.plan.csv) {
      print(csv_of(records_));
    } else if (arguments_.plan.uses_paper) {
      print_paper();
    } else if (plans_.size() == 1) {
      const plan::Plan& plan = plans_[0];
      print(title_of(plan) + ": predicted, ± its typical error\n");
      print_table(plan_summary(plan), 2);
      if (plan.job.ranks > 1) {
        print("\n");
        print_table(plan_by_ranks(plan), 0);
        print(ranks_verdict(plan) + "\n");
      }
    } else {
      print(fmt::format("Predicted for {}\n", workload_text()));
      print_table(plan_comparison(plans_), 3);
    }
    print_notes();
  }

 private:
  std::string workload_text() const {
    return fmt::format("a prompt of {}, decoding at depth {}, batch {}{}",
                       with_commas(request_.prompt), with_commas(request_.depth), request_.batch,
                       request_.ranks > 1 ? fmt::format(", on {} ranks", request_.ranks) : "");
  }

  void remember(const std::vector<std::string>& notes) {
    for (const std::string& text : notes) {
      if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
    }
  }

  void add(const ModelShape& model, const Device& device, const std::optional<std::string>& quant) {
    PlanRequest request = request_;
    request.options.quant = quant;
    plan::Plan& plan = plans_.emplace_back(make_plan(model, device, request));
    if (arguments_.plan.uses_paper) {
      const size_t sequence = paper_length();
      records_.push_back(
          record_of(plan, edgeprofiler(*plan.graph, plan.hardware, sequence), sequence));
    } else {
      const Json& record = records_.emplace_back(advised_record_of(plan, request));
      std::vector<std::string> notes = record["notes"];
      const std::vector<std::string> ways = record["would_fit"];
      if (!ways.empty()) {
        advice_.push_back(fmt::format(
            "{} at {} does not fit on {}. What would: {}.", plan.model, plan.quant,
            plan.device == "this" ? "this machine" : plan.device, fmt::join(ways, "; or ")));
      }
      remember(notes);
      if (!ways.empty()) notes.push_back(advice_.back());
      if (arguments_.report && quant == quants_[0] && sections_.size() < max_report_sections)
        sections_.push_back({plan, formats_of(model, device), notes});
    }
  }

  std::vector<plan::Plan> formats_of(const ModelShape& model, const Device& device) const {
    std::vector<std::optional<std::string>> quants = quants_;
    if (quants.size() == 1) quants = {"f16", "q8_0", "q4_k_m", "q4_0"};
    std::vector<plan::Plan> plans;
    for (PlanRequest request = request_; const std::optional<std::string>& quant : quants) {
      request.options.quant = quant;
      plans.push_back(make_plan(model, device, request));
    }
    return plans;
  }

  size_t paper_length() const {
    const size_t asked = request_.depth > 0 ? request_.depth : arguments_.plan.prompt.value_or(0);
    return request_.options.context.value_or(asked > 0 ? asked : paper_sequence);
  }

  void print_paper() const {
    print(fmt::format("Predicted by EdgeProfiler's formulas, for a sequence of {}\n",
                      with_commas(paper_length())));
    Table rows = {{"Model", "Device", "Format", "Parameters", "FLOPs a token", "Memory",
                   "End to end", "Energy"}};
    for (const Json& record : records_) {
      rows.push_back({record["model"], record["hardware"], record["quant"],
                      with_commas(record["parameters"]), with_commas(record["flops_per_token"]),
                      human_bytes(record["peak_bytes"]),
                      fmt::format("{:.4f} s", record["ttft_ms"].get<double>() / 1000),
                      fmt::format("{:.4f} J", record["joules_per_token"].get<double>())});
    }
    print_table(rows, 3);
    print("\nThe formulas take no account of --generate, --batch, --kv or --prefill.\n");
  }

  // They belong to the result, but would spoil a CSV file.
  void print_notes() const {
    std::vector<std::string> lines = advice_;
    if (lines.size() > max_advice) {
      lines.resize(max_advice);
      lines.push_back(fmt::format("Plan one of the other {} alone to see what would fit.",
                                  advice_.size() - max_advice));
    }
    lines.insert(lines.end(), notes_.begin(), notes_.end());
    if (lines.empty()) return;
    const std::string text = fmt::format("{}", fmt::join(lines, "\n"));
    arguments_.plan.csv ? note_lines(text) : print("\n" + text + "\n");
  }

  const Arguments& arguments_;
  PlanRequest request_;
  std::vector<Device> devices_;
  std::vector<std::optional<std::string>> quants_;
  std::vector<plan::Plan> plans_;
  std::vector<PlanSection> sections_;
  Json records_ = Json::array();
  std::vector<std::string> notes_;
  std::vector<std::string> advice_;
};

}  // namespace

int show_plan(const Arguments& arguments) {
  if (arguments.json && arguments.plan.csv) throw UsageError("Choose one of --json and --csv.");
  if (arguments.report && arguments.plan.uses_paper)
    throw UsageError("--report has no charts for --method edgeprofiler. Leave out one of them.");
  check_report(arguments);
  const PlanArguments& plan = arguments.plan;
  const bool places = std::ranges::any_of(plan.devices, names_a_pair);
  if (plan.ranks > 1 && (places || plan.uses_paper || plan.models.empty()))
    throw UsageError(
        "--ranks needs a MODEL, and takes neither HOST+BOARD nor --method edgeprofiler.");
  if (places) {
    show_placement(arguments);
    return 0;
  }
  if (plan.passages || plan.goal || plan.simulates ||
      !is_in_graph(memory_kind(arguments.options.memory))) {
    throw UsageError(
        "--passages, --goal, --simulate and --memory bm25, segments or notes need a host and a "
        "board, "
        "as in --hardware this+u55c.");
  }
  const PlanRequest request = request_of(arguments);
  std::vector<Device> devices;
  devices.reserve(plan.devices.size());
  for (const std::string& name : plan.devices)
    devices.push_back(open_device(name, arguments.options));
  if (devices.empty()) devices.push_back(open_device("this", arguments.options));
  if (plan.models.empty()) {
    if (devices.size() > 1 || plan.quants.size() > 1 || plan.uses_paper || arguments.report)
      throw UsageError("Lists, --method edgeprofiler and --report need a MODEL.");
    show_ranking(arguments, request, devices[0]);
    return 0;
  }
  if (plan.min_speed) throw UsageError("--min-speed is for the ranking. Leave out it or MODEL.");
  Survey survey(arguments, request, std::move(devices));
  const bool is_whole = survey.plan_all();
  survey.show();
  return is_whole ? 0 : 1;
}

}  // namespace sluice::cli
