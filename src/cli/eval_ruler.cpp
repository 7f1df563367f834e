#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/strings.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "cli/values.h"
#include "eval/ruler/report.h"

namespace sluice::cli {
namespace {

using ruler::Figures;
using ruler::Outcome;
using ruler::Series;

const std::vector<double> default_curve = {0.9, 0.7, 0.4};

std::vector<std::string> chosen_tasks(const Arguments& arguments) {
  std::vector<std::string> tasks = arguments.ruler.tasks;
  std::vector<std::string_view> known;
  bool needs_prose = false;
  for (const auto& [name, uses_prose, is_ruler] : ruler::task_names()) {
    known.push_back(name);
    if (arguments.ruler.tasks.empty() && is_ruler) tasks.emplace_back(name);
    needs_prose |= uses_prose && std::ranges::count(tasks, name) > 0;
  }
  for (const std::string& task : tasks) {
    if (std::ranges::count(known, task) == 0) {
      throw UsageError(
          fmt::format("--tasks cannot have \"{}\". Choose from {}.", task, fmt::join(known, ", ")));
    }
    if (std::ranges::count(tasks, task) > 1)
      throw UsageError(fmt::format("--tasks has {} twice. Leave one out.", task));
  }
  if (needs_prose && !arguments.haystack)
    note("Without --haystack FILE, made-up sentences stand in for prose, and are easier to drop.");
  return tasks;
}

ModelOptions baseline_of(ModelOptions options, const std::vector<std::string>& settings) {
  options.on_note = nullptr;
  for (const std::string& setting : settings) {
    std::string_view value = setting;
    const std::optional<std::string> flag = take_until(value, "=");
    if (setting == "f32") {
      options.quant = options.kv = "f32";
    } else if (setting == "dense" || setting == "full" || setting == "memory=full") {
      if (setting == "dense") options.prefill = value;
      options.memory = "full";
      options.budget.reset();
      options.memory_weights.reset();
    } else if (setting == "sparse" || flag == "prefill") {
      options.prefill = value;
    } else if (flag == "keep-mass" && value.find(',') == value.npos) {
      options.keep_mass = parse_keep_masses(std::string(value))[0];
    } else if (flag == "drop-layers") {
      options.drop_layers = parse_drop_layers(std::string(value));
    } else if (flag == "quant") {
      options.quant = value;
    } else if (flag == "kv") {
      options.kv = value;
    } else {
      throw UsageError(
          fmt::format("--against cannot be \"{}\". Give dense, full, f32, or FLAG=VALUE for "
                      "prefill, keep-mass, "
                      "drop-layers, quant or kv.",
                      setting));
    }
  }
  try {
    check_options(options);
  } catch (const Error& error) {
    throw UsageError(fmt::format("In --against: {}", error.what()));
  }
  return options;
}

// Such a run would take hours, and seem to show that nothing is lost.
void refuse_idle_flags(const ModelOptions& ours, const ModelOptions& theirs, bool has_curve) {
  const bool are_dense = ours.prefill == "dense" && theirs.prefill == "dense";
  const auto drops = [](const ModelOptions& of) { return of.keep_mass || !of.drop_layers.empty(); };
  if (are_dense && (drops(ours) || drops(theirs)))
    throw UsageError("--keep-mass and --drop-layers need --prefill sparse.");
  const auto setting = [](const ModelOptions& of) {
    return std::tuple(of.prefill == "dense", of.keep_mass, of.drop_layers, of.quant, of.kv,
                      of.memory);
  };
  if (!has_curve && setting(ours) == setting(theirs))
    throw UsageError("--against changes nothing. Add --prefill sparse, or name another setting.");
}

RulerSettings settings_of(const Arguments& arguments) {
  RulerSettings settings = arguments.ruler;
  const bool is_sparse = arguments.options.prefill != "dense";
  const bool has_curve = settings.keep_masses.size() > 1;
  if (has_curve && !is_sparse) throw UsageError("A list of --keep-mass needs --prefill sparse.");
  if (!arguments.against.empty()) {
    settings.baseline = baseline_of(arguments.options, arguments.against);
    refuse_idle_flags(arguments.options, *settings.baseline, has_curve);
  } else if (is_sparse && (has_curve || arguments.report)) {
    settings.baseline = baseline_of(arguments.options, {"dense"});
  }
  settings.tasks = chosen_tasks(arguments);
  if (!is_sparse) settings.keep_masses.clear();
  if (is_sparse && arguments.report && !has_curve) {
    settings.keep_masses = default_curve;
    note(fmt::format("The report also tries --keep-mass {}. Give a list to choose others.",
                     fmt::join(default_curve, ",")));
  }
  if (arguments.haystack) settings.prose = read_prose(*arguments.haystack);
  return settings;
}

Json to_json(const Figures& of) {
  Json json = {{"samples", of.samples},
               {"score", of.score},
               {"interval", {of.interval.low, of.interval.high}},
               {"ttft_ms", of.ttft_ms},
               {"scoring_share", of.scoring_share},
               {"cache_bytes", of.cache_bytes}};
  if (const auto& against = of.against_baseline) {
    json.update({{"difference", against->difference},
                 {"difference_interval", {against->interval.low, against->interval.high}},
                 {"net", against->net},
                 {"speedup", against->speedup},
                 {"kl", against->kl}});
  }
  return json;
}

Json to_json(const Outcome& outcome, const Series& series) {
  const Figures all = figures(outcome, series);
  Json json = {{"setting", series.label}};
  json.update(to_json(all));
  json["kept"] = all.kept;
  for (const std::string& task : outcome.tasks) {
    const Figures of = figures(outcome, series, task);
    json["tasks"][task] = of.score;
    json["by_task"][task] = to_json(of);
  }
  return json;
}

}  // namespace

int eval_ruler(const Arguments& arguments) {
  RulerSettings settings = settings_of(arguments);
  check_report(arguments);
  RulerRun run(arguments.model, arguments.options, std::move(settings));
  const Outcome outcome = run.run([](size_t done, size_t total) {
    show_progress("asked", done, total, fmt::format("{} of {} samples", done, total));
  });
  const std::string title =
      fmt::format("RULER at {} tokens: {}{}", with_commas(arguments.ruler.length), arguments.model,
                  arguments.options.random_weights ? " with random weights" : "");
  if (arguments.json) {
    Json json = to_json(outcome, outcome.settings[0]);
    if (outcome.baseline) json["baseline"] = to_json(outcome, *outcome.baseline);
    for (size_t i = 1; i < outcome.settings.size(); ++i)
      json["curve"].push_back(to_json(outcome, outcome.settings[i]));
    json["random_weights"] = arguments.options.random_weights;
    print_json(json);
  } else {
    print(title + "\nBrackets hold 95% intervals.\n\n");
    print_table(table_of_tasks(outcome));
    print(caveat(outcome) + "\n");
    print_table(table_of_settings(outcome));
  }
  if (arguments.report)
    write_private_file(*arguments.report, ruler::report(outcome, run.tokenizer(), title));
  return 0;
}

}  // namespace sluice::cli
