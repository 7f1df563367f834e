#include <unistd.h>

#include <nlohmann/json.hpp>

#include "api/sized_model.h"
#include "api/team.h"
#include "base/error.h"
#include "base/machine.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "cpu/isa.h"

namespace sluice::cli {

int bench(const Arguments& arguments) {
  Workload workload = arguments.workload;
  ModelOptions options = arguments.options;
  if (workload.context() == 0)
    throw UsageError("--prompt and --generate are both 0, so there is nothing to measure.");
  if (options.context && *options.context < workload.context()) {
    throw UsageError(fmt::format("This workload needs {} tokens, but --context is {}.",
                                 workload.context(), *options.context));
  }
  options.context = workload.context();
  ModelFiles files(arguments.model, options);
  SizedModel model(files, options, workload.batch, arguments.team);
  workload.prefill = model.prefill();
  const bool is_sparse = sparse_prompt(workload.prefill, workload.prompt).has_value();
  if (!arguments.files.empty()) {
    workload.text = files.tokenizer().encode(read_input(arguments.files, std::nullopt), true);
    if (workload.text.size() < workload.prompt) {
      fail("The text has {} tokens, fewer than --prompt. Give a longer one, or lower --prompt.",
           with_commas(workload.text.size()));
    }
    model.check_tokens(workload.text);
  }
  if (is_sparse && (arguments.files.empty() || options.random_weights))
    note(
        "What sparse prefill drops depends on the text and the weights. Use real ones, with "
        "--file.");
  const Subject subject = model.load();
  // Drawing a bar would be timed too.
  if (isatty(STDERR_FILENO)) note("Measuring. The results come at the end.");
  const Speed speed = measure_speed(subject, workload);
  const size_t threads = model.sizing().executor.threads;
  const std::string kernels = model.host().is_gpu() ? "cuda" : std::string(cpu::chosen_isa().name);
  const std::vector<uint64_t> peaks =
      arguments.team ? arguments.team->peak_resident_bytes() : std::vector{peak_resident_bytes()};

  if (arguments.json) {
    print_json({{"prefill_tokens_per_s", speed.prefill},
                {"decode_tokens_per_s", speed.decode},
                {"peak_rss_bytes", std::ranges::max(peaks)},
                {"prefill", {{"mode", is_sparse ? "sparse" : "dense"}, {"kept", speed.kept}}},
                {"threads", threads},
                {"ranks", peaks.size()},
                {"isa", kernels},
                {"random_weights", options.random_weights}});
    return 0;
  }
  print(fmt::format("{}{}: {} kernels, {}threads {}, batch {}\n", arguments.model,
                    options.random_weights ? " with random weights" : "", kernels,
                    arguments.team ? fmt::format("ranks {}, ", peaks.size()) : "", threads,
                    workload.batch));
  if (workload.prompt > 0)
    print(fmt::format("Prefill of {}: {:.1f} tokens/s\n", with_commas(workload.prompt),
                      speed.prefill));
  if (is_sparse)
    print(fmt::format("Tokens that reach the last layer: {}\n", with_commas(speed.kept.back())));
  if (workload.generate > 0)
    print(fmt::format("Decoding at depth {}: {:.1f} tokens/s\n", with_commas(workload.depth),
                      speed.decode));
  print(fmt::format("Peak memory: {}{}\n", human_bytes(std::ranges::max(peaks)),
                    arguments.team ? " on the largest rank" : ""));
  return 0;
}

}  // namespace sluice::cli
