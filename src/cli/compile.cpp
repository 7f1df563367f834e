#include <nlohmann/json.hpp>

#include "base/file.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "dataflow/printer.h"

namespace sluice::cli {

int compile(const Arguments& arguments) {
  check_report(arguments);
  const std::filesystem::path& folder = arguments.out.value();
  if (arguments.report && arguments.report->extension() != ".html" &&
      !proximate(*arguments.report, folder).string().starts_with(".."))
    throw UsageError("A --report inside the design's folder must end in .html.");
  CompileRequest request = arguments.compile;
  request.on_packing = [](size_t done, size_t total) { show_progress("packed", done, total, ""); };
  std::string dump;
  request.search.on_pass = [&](const dataflow::Design& design) {
    if (arguments.dump_after == name_of(design.after)) dump = to_string(design);
  };
  request.search.on_candidate = [reporter = WorkReporter()](size_t tried) mutable {
    reporter("designs tried", tried, 0);
  };
  const Compiled compiled = compile_model(arguments.model, arguments.options, request, folder);
  if (arguments.report) write_file(*arguments.report, report_of(compiled));
  if (arguments.json) {
    Json json = to_json(compiled);
    if (arguments.dump_after) json["ir"] = dump;
    print_json(json);
    return 0;
  }
  if (arguments.dump_after) print(dump + "\n");
  print(title_of(compiled) + "\n");
  print_table(summary_of(compiled), 2);
  print("\n");
  print_table(resource_table(compiled.searched.design));
  const std::string device = "sim:" + folder.string();
  note(fmt::format("See {}, or run the design with --device {}{}",
                   (folder / "report.html").string(),
                   device.find(' ') == std::string::npos ? device : "'" + device + "'",
                   compiled.has_random_weights ? " --random-weights" : ""));
  return 0;
}

}  // namespace sluice::cli
