#include "cli/ranks.h"

#include <csignal>

#include "api/rank_place.h"
#include "api/team.h"
#include "cli/terminal.h"
#include "cli/version.h"

namespace sluice::cli {
namespace {

int run_here(const Arguments& arguments) {
  if (arguments.options.random_weights)
    note("These are random weights: only the timings mean anything.");
  return arguments.command(arguments);
}

}  // namespace

int run_on_ranks(Arguments arguments) {
  const auto launch = parallel::Launch::of_this_process();
  const std::string& name = arguments.command_name;
  // With `pull`, each machine downloads its own copy.
  if (!launch || name.empty() || name == "pull") return run_here(arguments);
  if (launch->ranks == 1) {
    take_place(*launch, arguments.options);
    return run_here(arguments);
  }
  if (name != "run" && name != "serve" && name != "bench") {
    throw UsageError(fmt::format(
        "Only run, serve and bench work across ranks. Start `sluice {}` without mpirun.", name));
  }
  Team team(*launch, fmt::format("`sluice {}` {}", name, version()), arguments.options,
            report_error);
  if (!team.leads()) {
    // Rank 0 finishes the requests in hand first.
    if (name == "serve") std::signal(SIGTERM, SIG_IGN);
    team.follow(arguments.model);
    return 0;
  }
  if (name == "run" && !arguments.text && arguments.files.empty())
    note(
        "Reading the prompt from standard input, up to Ctrl-D. To chat across ranks, use `serve`.");
  arguments.team = &team;
  const int status = run_here(arguments);
  team.finish();
  return status;
}

}  // namespace sluice::cli
