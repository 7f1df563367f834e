#include "api/selector_compiler.h"

#include "api/boards.h"
#include "api/model_memory.h"
#include "base/file.h"
#include "dataflow/emit/folder.h"
#include "dataflow/selector/selectors.h"
#include "dataflow/selector/top.h"
#include "models/quantisation.h"

namespace sluice {

CompiledSelector compile_selector(const std::string& model, const ModelOptions& options,
                                  const CompileRequest& request,
                                  const std::filesystem::path& folder) {
  constexpr size_t usual_size = 32768;
  const dataflow::Board board = board_of(open_board(request.hardware), request.megahertz);
  // A kernel depends on the model's shape alone.
  ModelOptions own = options;
  own.random_weights = true;
  ModelFiles files(model, own);
  ModelMemory memory(files, own);
  const Graph graph = memory.applied_to(quantised(files.stored_shape(), default_quantisation));
  const dataflow::SelectorShape shape =
      fit_selector(selector_needs(graph, own, memory.segment_sizes()), board);
  CompiledSelector compiled{.model = model,
                            .board = board,
                            .shape = shape,
                            .resources = selector_top(shape, 0).resources(),
                            .size = request.prompt.value_or(usual_size)};
  compiled.work = work_of(graph, memory_kind(own.memory), memory.segment_sizes(), compiled.size);
  compiled.predicted_cycles = shape.predicted_cycles(compiled.work, board.timing());
  dataflow::DesignFolder out(folder);
  out.write(shape, board, model);
  if (request.simulates) {
    compiled.simulated_cycles = simulated_cycles(out.draft(), dataflow::read_manifest(out.draft()),
                                                 card_settings(options), compiled.work);
  }
  write_file(out.draft() / "report.html", report_of(compiled));
  out.commit();
  return compiled;
}

}  // namespace sluice
