#include <nlohmann/json.hpp>

#include "api/library.h"
#include "base/error.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace sluice::cli {

int make_index(const Arguments& arguments) {
  const OnSkip tell = skip_teller(note);
  Library library(arguments.options);
  Json skipped = Json::array();
  const IndexSummary summary =
      library.update(*arguments.out, arguments.files,
                     {.on_skip =
                          [&](const std::string& path, const std::string& reason) {
                            tell(path, reason);
                            skipped.push_back({{"path", path}, {"reason", reason}});
                          },
                      .on_progress = WorkReporter(),
                      .on_note = note,
                      .prunes = arguments.prunes});
  if (arguments.json) {
    print_json({{"files", summary.files},
                {"passages", summary.passages},
                {"added", summary.added},
                {"changed", summary.changed},
                {"removed", summary.removed},
                {"kept", summary.kept},
                {"skipped", skipped}});
    return 0;
  }
  print(fmt::format(
      "{}: {} passage{} of {} file{} ({} added, {} changed, {} removed, {} skipped)\n",
      printable(arguments.out->string()), with_commas(summary.passages),
      summary.passages == 1 ? "" : "s", with_commas(summary.files), summary.files == 1 ? "" : "s",
      with_commas(summary.added), with_commas(summary.changed), with_commas(summary.removed),
      with_commas(skipped.size())));
  return 0;
}

}  // namespace sluice::cli
