#include "eval/ruler/outcome.h"

#include <fmt/ranges.h>

#include <numeric>

#include "base/error.h"

namespace sluice::ruler {
namespace {

Interval percent(Interval interval) { return {100 * interval.low, 100 * interval.high}; }

std::string score_cell(const Figures& of) {
  return fmt::format("{:.1f} ({:.0f} to {:.0f})", of.score, of.interval.low, of.interval.high);
}

void add_comparison(std::vector<std::string>& row, const Figures::Comparison& of) {
  row.push_back(fmt::format("{:+.1f} ({:+.1f} to {:+.1f})", of.difference, of.interval.low,
                            of.interval.high));
  row.push_back(fmt::format("{:.4f}", of.kl));
  row.push_back(fmt::format("{:.2f}x", of.speedup));
}

}  // namespace

Figures figures(const Outcome& outcome, const Series& series, std::string_view task) {
  const auto each = [&](auto value) {
    std::vector<double> values;
    for (size_t i = 0; i < outcome.questions.size(); ++i) {
      if (task.empty() || outcome.questions[i].task == task) values.push_back(value(i));
    }
    return values;
  };
  const auto field = [&](const Series& of, auto member) {
    return each([&](size_t i) { return of.attempts[i].*member; });
  };
  const std::vector<double> scores = each([&](size_t i) { return series.scores[i]; });
  const std::vector<double> times = field(series, &Attempt::ttft_ms);
  Figures result{.samples = scores.size(),
                 .score = 100 * mean(scores),
                 .interval = percent(score_interval(scores)),
                 .ttft_ms = median(times),
                 .scoring_share = mean(field(series, &Attempt::scoring_ms)) / mean(times),
                 .cache_bytes = median(field(series, &Attempt::cache_bytes))};
  for (size_t layer = 0; layer < series.attempts[0].survival.kept.size(); ++layer) {
    result.kept.push_back(
        mean(each([&](size_t i) { return series.attempts[i].survival.kept.at(layer); })));
  }
  if (!outcome.baseline || &series == &*outcome.baseline) return result;
  const Series& baseline = *outcome.baseline;
  const auto differences = each([&](size_t i) { return series.scores[i] - baseline.scores[i]; });
  result.against_baseline = {
      .difference = 100 * mean(differences),
      .interval = percent(difference_interval(differences)),
      .net = std::accumulate(differences.begin(), differences.end(), 0.0),
      .speedup = median(field(baseline, &Attempt::ttft_ms)) / result.ttft_ms,
      .kl = mean(each([&](size_t i) { return series.attempts[i].kl.value(); }))};
  return result;
}

Table table_of_tasks(const Outcome& outcome) {
  Table table = {{"Task", "Samples", "Score"}};
  if (outcome.baseline)
    table[0].insert(table[0].end(), {"Baseline", "Difference", "KL", "Speed-up"});
  std::vector<std::string> tasks = outcome.tasks;
  tasks.emplace_back();
  for (const std::string& task : tasks) {
    const Figures of = figures(outcome, outcome.settings[0], task);
    table.push_back({task.empty() ? "All" : task, std::to_string(of.samples), score_cell(of)});
    if (!outcome.baseline) continue;
    table.back().push_back(score_cell(figures(outcome, *outcome.baseline, task)));
    add_comparison(table.back(), *of.against_baseline);
  }
  return table;
}

Table table_of_settings(const Outcome& outcome) {
  Table table = {{"Setting", "First token", "Cache", "Score"}};
  const auto add = [&](const Series& series) {
    const Figures of = figures(outcome, series);
    table.push_back({series.label, fmt::format("{:.2f} s", of.ttft_ms / 1000),
                     human_bytes(static_cast<uint64_t>(of.cache_bytes)), score_cell(of)});
    if (of.against_baseline) add_comparison(table.back(), *of.against_baseline);
    table.back().resize(table[0].size());
  };
  if (outcome.baseline) {
    table[0].insert(table[0].end(), {"Difference", "KL", "Speed-up"});
    add(*outcome.baseline);
  }
  for (const Series& series : outcome.settings) add(series);
  return table;
}

std::string caveat(const Outcome& outcome) {
  std::vector<std::string> weak;
  for (const std::string& task : outcome.tasks) {
    if (outcome.baseline && figures(outcome, *outcome.baseline, task).score <= 50)
      weak.push_back(task);
  }
  if (weak.empty()) return "";
  return fmt::format(
      "The baseline scores 50 or less on {}. Two wrong answers agree, so go by KL there.\n",
      fmt::join(weak, ", "));
}

}  // namespace sluice::ruler
