#include <nlohmann/json.hpp>

#include "api/sized_model.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "eval/html.h"
#include "eval/perplexity.h"

namespace sluice::cli {
namespace {

constexpr size_t default_window = 512;
constexpr size_t least_window = 3;  // its second half then has one token to predict

std::string report(const std::string& model, const std::string& lines, const Perplexity& result) {
  std::vector<html::Point> points;
  points.reserve(result.by_window.size());
  for (const double value : result.by_window) points.push_back({points.size() + 1.0, value});
  return html::page("Perplexity of " + model, "<pre>" + html::escaped(lines) + "</pre>" +
                                                  html::chart("Window", "Perplexity", points));
}

}  // namespace

int eval_perplexity(const Arguments& arguments) {
  ModelOptions options = arguments.options;
  if (options.context && *options.context < least_window)
    throw UsageError("--context must be at least 3.");
  const MarkedText text = read_input(arguments.files, std::nullopt);
  check_report(arguments);
  ModelFiles files(arguments.model, options);
  const Tokenizer tokenizer = files.tokenizer();
  const std::vector<Token> tokens = tokenizer.encode(text, true);
  if (tokens.size() < least_window)
    fail("The text has {} tokens, but perplexity needs at least {}.", tokens.size(), least_window);
  const bool has_bos = tokenizer.is_control(tokens[0]);

  const auto design = Accelerator::open(options);
  const size_t longest =
      design ? design->context_bound() : files.graph(options.quant).trained_context;
  const size_t usual = std::max(least_window, std::min(default_window, longest));
  const size_t window = std::min(options.context.value_or(usual), tokens.size());
  options.context = window;
  SizedModel model(files, options);
  model.check_tokens(tokens);
  if (options.prefill == "sparse" && !sparse_prompt(model.prefill(), window / 2)) {
    fail("A window of {} tokens has nothing to drop. Give a --context and a text of {} or more.",
         with_commas(window), with_commas(2 * (least_droppable + 2 * question_tokens)));
  }
  const Subject subject = model.load();

  // Sized after the first model is loaded, so that both must fit.
  std::optional<SizedModel> exact;
  std::optional<Subject> baseline;
  if (arguments.against_f32) {
    options.quant = options.kv = "f32";
    options.prefill = "dense";
    options.device = "cpu";
    options.on_note = nullptr;
    if (options.memory == "pages" || options.memory == "gate") {
      options.memory = "full";
      options.budget.reset();
      options.memory_weights.reset();
    }
    baseline.emplace(exact.emplace(files, options).load());
  }

  const Perplexity result =
      measure_perplexity(subject, model.prefill(), baseline ? &*baseline : nullptr, tokens, window,
                         has_bos ? std::optional(tokens[0]) : std::nullopt,
                         std::bind_front(WorkReporter(), "windows scored"));
  std::string lines =
      fmt::format("Perplexity: {:.4f} (window: {}; tokens scored: {})\n", result.perplexity,
                  with_commas(window), with_commas(result.scored_tokens));
  if (result.kl) lines += fmt::format("KL divergence from f32: {:.6f}\n", *result.kl);
  if (arguments.report) write_file(*arguments.report, report(arguments.model, lines, result));
  if (arguments.json) {
    print_json({{"perplexity", result.perplexity},
                {"kl", result.kl ? Json(*result.kl) : Json()},
                {"scored_tokens", result.scored_tokens},
                {"windows", result.by_window.size()},
                {"random_weights", options.random_weights}});
    return 0;
  }
  print(lines);
  return 0;
}

}  // namespace sluice::cli
