#include <nlohmann/json.hpp>

#include "base/file.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "dataflow/printer.h"

namespace sluice::cli {

int compile(const Arguments& arguments) {
  check_report(arguments);
  CompileRequest request = arguments.compile;
  request.on_packing = [](size_t done, size_t total) { show_progress("packed", done, total, ""); };
  std::string dump;
  request.search.on_pass = [&](const dataflow::Design& design) {
    if (arguments.dump_after == name_of(design.after)) dump = to_string(design);
  };
  const std::filesystem::path& folder = arguments.out.value();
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
  note(fmt::format("Wrote {0}. See {0}/report.html, or run it with --device sim:{0}{1}",
                   folder.string(), compiled.has_random_weights ? " --random-weights" : ""));
  return 0;
}

}  // namespace sluice::cli
