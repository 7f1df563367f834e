#include "eval/ruler/report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "eval/html.h"

namespace sluice::ruler {
namespace {

using html::escaped;

std::string curves(const Outcome& outcome) {
  std::vector<const Series*> sparse;
  for (const Series& series : outcome.settings) {
    if (series.keep_mass) sparse.push_back(&series);
  }
  if (sparse.empty() || !outcome.baseline) return "";
  std::ranges::sort(sparse, std::greater(), &Series::keep_mass);
  const Figures baseline = figures(outcome, *outcome.baseline);
  std::vector<html::Point> scores = {
      {0, baseline.score, "baseline", baseline.interval.low, baseline.interval.high}};
  std::vector<html::Point> divergences = {{0, 0, "baseline"}};
  for (const Series* series : sparse) {
    const Figures of = figures(outcome, *series);
    const double saved = 100 * (1 - of.ttft_ms / baseline.ttft_ms);
    const std::string label = fmt::to_string(*series->keep_mass);
    scores.push_back({saved, of.score, label, of.interval.low, of.interval.high});
    divergences.push_back({saved, of.against_baseline->kl, label});
  }
  constexpr auto saved = "Time to the first token saved (%)";
  return "<h2>Time saved against quality</h2><p>Each point is labelled with its --keep-mass.</p>" +
         html::chart(saved, "Score", scores) +
         html::chart(saved, "KL divergence (nats a token)", divergences);
}

std::string with_marks(std::string_view text, const std::vector<std::string>& expected) {
  std::string out;
  while (!text.empty()) {
    const auto found = std::ranges::find_if(
        expected, [&](const std::string& wanted) { return text.starts_with(wanted); });
    const std::string_view part = text.substr(0, found == expected.end() ? 1 : found->size());
    out += found == expected.end() ? escaped(part) : "<mark>" + escaped(part) + "</mark>";
    text.remove_prefix(part.size());
  }
  return out;
}

// One scale of blue for every prompt of the page.
class Shades {
 public:
  explicit Shades(const Outcome& outcome)
      : layers_(outcome.settings[0].attempts[0].survival.kept.size()), depths_{layers_} {
    for (const Series& series : outcome.settings) {
      for (const Attempt& attempt : series.attempts)
        depths_.insert(attempt.survival.depths.begin(), attempt.survival.depths.end());
    }
  }

  // A span's start, whose style is left open.
  std::string tag(size_t depth) const {
    const size_t least = std::min(*depths_.begin(), layers_ - 1);
    return fmt::format("<span class=shade title='{}' style='--depth:{:.2f}", meaning(depth),
                       static_cast<double>(depth - least) / (layers_ - least));
  }

  std::string legend() const {
    std::string out = "<p class=legend>";
    for (const size_t depth : depths_) out += tag(depth) + "'>" + meaning(depth) + "</span> ";
    return out + "</p>";
  }

 private:
  std::string meaning(size_t depth) const {
    return depth == layers_ ? "kept" : fmt::format("dropped at layer {}", depth - 1);
  }

  size_t layers_;
  std::set<size_t> depths_;
};

std::string shaded(const Question& question, const std::string& setting, const Attempt& attempt,
                   const Shades& shades, const Tokenizer& tokenizer) {
  const std::vector<uint16_t>& depths = attempt.survival.depths;
  Detokenizer detokenizer(tokenizer, true);
  std::string strip;
  std::string prompt;
  for (size_t begin = 0, end = 0; begin < depths.size(); begin = end) {
    std::string text;
    for (; end < depths.size() && depths[end] == depths[begin]; ++end)
      text += detokenizer.push(question.prompt.at(end));
    const std::string tag = shades.tag(depths[begin]);
    strip += fmt::format("{};flex:{}'></span>", tag, end - begin);
    prompt += fmt::format("{}'>{}</span>", tag, with_marks(text, question.expected));
  }
  return fmt::format(
      "<details><summary>{}: {} of {} tokens reach the last layer<span class=strip>{}</span>"
      "</summary><p>Expected: {}<p>Answer: {}<div class=prompt>{}</div></details>\n",
      escaped(setting), with_commas(attempt.survival.kept.back()), with_commas(depths.size()),
      strip, escaped(fmt::to_string(fmt::join(question.expected, ", "))), escaped(attempt.answer),
      prompt);
}

}  // namespace

std::string report(const Outcome& outcome, const Tokenizer& tokenizer, std::string_view title) {
  const Series& chosen = outcome.settings[0];
  std::string body =
      "<p>Every figure is measured. Times are medians, and brackets hold 95% intervals.</p>" +
      html::table(table_of_settings(outcome)) + curves(outcome) +
      fmt::format("<h2>Tasks with {}</h2>", escaped(chosen.label)) +
      html::table(table_of_tasks(outcome)) + "<p>" + escaped(caveat(outcome)) + "</p>";
  if (!chosen.keep_mass) return html::page(title, body);
  body +=
      "<h2>What survived</h2><p>The first prompt of each task. Open one to read it, with the "
      "expected strings marked.</p>";
  const Shades shades(outcome);
  body += shades.legend();
  for (size_t i = 0; i < outcome.tasks.size(); ++i) {
    body += "<h3>" + escaped(outcome.tasks[i]) + "</h3>";
    for (const Series& series : outcome.settings)
      body += shaded(outcome.questions[i], series.label, series.attempts[i], shades, tokenizer);
  }
  return html::page(title, body);
}

}  // namespace sluice::ruler
