#include <nlohmann/json.hpp>

#include "api/library.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace sluice::cli {

int make_index(const Arguments& arguments) {
  constexpr size_t most_named = 10;
  Library library(arguments.options);
  Json skipped = Json::array();
  const IndexSummary summary =
      library.update(*arguments.out, arguments.files,
                     {.on_skip =
                          [&](const std::string& path, const std::string& reason) {
                            if (skipped.size() < most_named) note_skip(path, reason);
                            if (skipped.size() == most_named)
                              note("More files are skipped. --json lists them all.");
                            skipped.push_back({{"path", path}, {"reason", reason}});
                          },
                      .on_progress = WorkReporter(),
                      .on_note = note});
  if (arguments.json) {
    print_json({{"files", summary.files},
                {"passages", summary.passages},
                {"added", summary.added},
                {"changed", summary.changed},
                {"removed", summary.removed},
                {"skipped", skipped}});
    return 0;
  }
  print(fmt::format("{}: {} passages of {} files ({} added, {} changed, {} removed, {} skipped)\n",
                    arguments.out->string(), with_commas(summary.passages),
                    with_commas(summary.files), with_commas(summary.added),
                    with_commas(summary.changed), with_commas(summary.removed),
                    with_commas(skipped.size())));
  return 0;
}

}  // namespace sluice::cli
