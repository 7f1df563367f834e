#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/asking.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "eval/profile_report.h"

namespace sluice::cli {
namespace {

constexpr size_t decoded_tokens = 32;

void profile_decoding(const Arguments& arguments, Profile& profile) {
  if (arguments.text || !arguments.files.empty() ||
      !is_in_graph(memory_kind(arguments.options.memory)))
    throw UsageError(
        "--depth decodes from a seeded cache, so it takes no PROMPT, --file or method that reads "
        "text.");
  const Workload workload{.prompt = 0,
                          .generate = arguments.answer.max_tokens.value_or(decoded_tokens),
                          .depth = *arguments.profiled_depth,
                          .repeat = 1};
  ModelOptions options = arguments.options;
  options.context = workload.context();
  ModelFiles files(arguments.model, options);
  SizedModel model(files, options);
  model.set_profile(&profile);
  measure_speed(model.load(), workload);
  profile.finish();
}

}  // namespace

int profile(const Arguments& arguments) {
  if (!arguments.profiled_depth && !arguments.text && arguments.files.empty() &&
      isatty(STDIN_FILENO))
    throw UsageError("Give a PROMPT, a --file or a --depth to profile.");
  check_output(arguments, "--report", arguments.report);
  check_output(arguments, "--trace", arguments.trace);
  Profile profile(arguments.trace.has_value());
  Json json = {{"random_weights", arguments.options.random_weights}};
  if (arguments.profiled_depth) {
    profile_decoding(arguments, profile);
  } else {
    json = to_json(answer_once(arguments, &profile), arguments);
  }
  if (arguments.json) {
    json.update(to_json(profile));
    print_json(json);
  } else {
    print("\n");
    print_table(table_of_steps(profile));
    print("\n");
    print_table(table_of_ops(profile), 2);
  }
  if (profile.spans().size() == Profile::max_spans)
    note(fmt::format("The trace has only the first {} ops. The tables have all.",
                     with_commas(Profile::max_spans)));
  if (arguments.trace) write_file(*arguments.trace, trace_of(profile));
  if (arguments.report) {
    write_private_file(
        *arguments.report,
        report_of(profile,
                  fmt::format("Profile of {}{}, --memory {}", arguments.model,
                              arguments.options.random_weights ? " with random weights" : "",
                              arguments.options.memory)));
  }
  return 0;
}

}  // namespace sluice::cli
