#include <csignal>

#include "base/temporary.h"
#include "cli/ranks.h"
#include "cli/terminal.h"

int main(int argc, char** argv) {
  using namespace sluice::cli;
  // A closed pipe or a full quota is then an error from write(), and not a signal.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sluice::remove_temporaries_on_signals();
  try {
    Arguments arguments = parse_arguments(argc, argv);
    arguments.options.on_note = note;
    arguments.options.on_download = show_download;
    arguments.options.on_load = show_loading;
    arguments.options.on_simulation = show_simulation;
    return run_on_ranks(std::move(arguments));
  } catch (const UsageError& error) {
    report_error(error.what());
    return 2;
  } catch (const ReaderGone&) {
    return 1;
  } catch (const std::bad_alloc&) {
    report_error("Out of memory. Try a smaller --context, --chunk or --quant.");
  } catch (const std::logic_error& error) {
    report_error(std::string("This is a bug in Sluice; please report it: ") + error.what());
  } catch (const std::exception& error) {
    report_error(error.what());
  }
  return 1;
}
