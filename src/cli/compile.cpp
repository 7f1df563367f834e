#include <nlohmann/json.hpp>

#include "api/boards.h"
#include "api/selector_compiler.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "dataflow/printer.h"

namespace sluice::cli {
namespace {

// `use` names the flags that run it, but for the last one's value.
template <class Result>
void show(const Arguments& arguments, const Result& compiled, const std::string& dump,
          const std::string& use) {
  if (arguments.report) write_file(*arguments.report, report_of(compiled));
  if (arguments.json) {
    Json json = to_json(compiled);
    if (arguments.dump_after) json["ir"] = dump;
    return print_json(json);
  }
  if (arguments.dump_after) print(dump + "\n");
  print(title_of(compiled) + "\n");
  print_table(summary_of(compiled), 2);
  print("\n");
  print_table(resource_table(compiled));
  const std::filesystem::path& folder = arguments.out.value();
  const std::string device = "sim:" + folder.string();
  note(fmt::format("See {}, or run the design with {} {}", (folder / "report.html").string(), use,
                   device.find(' ') == std::string::npos ? device : "'" + device + "'"));
}

}  // namespace

int compile(const Arguments& arguments) {
  check_report(arguments);
  const std::filesystem::path& folder = arguments.out.value();
  if (arguments.report && arguments.report->extension() != ".html" &&
      !proximate(*arguments.report, folder).string().starts_with(".."))
    throw UsageError("A --report inside the design's folder must end in .html.");
  const ModelOptions& options = arguments.options;
  const std::string use =
      options.memory == "full" ? "--device" : fmt::format("--memory {} --offload", options.memory);
  if (has_selector(memory_kind(options.memory))) {
    show(arguments, compile_selector(arguments.model, options, arguments.compile, folder), "", use);
    return 0;
  }
  CompileRequest request = arguments.compile;
  request.on_packing = [](size_t done, size_t total) { show_progress("packed", done, total, ""); };
  std::string dump;
  request.search.on_pass = [&](const dataflow::Design& design) {
    if (arguments.dump_after == name_of(design.after)) dump = to_string(design);
  };
  request.search.on_candidate = [reporter = WorkReporter()](size_t tried) mutable {
    reporter("designs tried", tried, 0);
  };
  const Compiled compiled = compile_model(arguments.model, options, request, folder);
  show(arguments, compiled, dump, (compiled.has_random_weights ? "--random-weights " : "") + use);
  return 0;
}

}  // namespace sluice::cli
