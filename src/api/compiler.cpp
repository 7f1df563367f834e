#include "api/compiler.h"

#include "api/boards.h"
#include "api/model_files.h"
#include "api/sizing.h"
#include "base/file.h"
#include "base/stopwatch.h"
#include "dataflow/device/driver.h"
#include "dataflow/emit/folder.h"
#include "dataflow/lower.h"
#include "dataflow/timing.h"
#include "models/quantisation.h"

namespace sluice {
namespace {

constexpr size_t usual_context = 4096;
constexpr size_t usual_prompt = 128;
constexpr size_t usual_answer = 128;

size_t context_of(const Graph& graph, const ModelOptions& options) {
  const size_t context = options.context.value_or(std::min(usual_context, graph.trained_context));
  check_positions(graph, context);
  return context;
}

void settle_workload(Compiled& compiled, const CompileRequest& request, size_t context) {
  const size_t wanted_answer = request.generate.value_or(std::min(usual_answer, context / 2));
  const size_t room = context - std::min(context, wanted_answer);
  compiled.prompt = request.prompt.value_or(std::clamp<size_t>(room, 1, usual_prompt));
  compiled.generate = request.generate.value_or(
      std::clamp<size_t>(context - std::min(context, compiled.prompt), 1, wanted_answer));
  if (compiled.prompt + compiled.generate <= context) return;
  fail(
      "--prompt and --generate come to {} tokens, but the context holds {}. Lower them, or raise "
      "--context.",
      with_commas(compiled.prompt + compiled.generate), with_commas(context));
}

DesignSpeed speed_of(const Compiled& compiled, const dataflow::Timer& timer) {
  const dataflow::Design& design = compiled.searched.design;
  dataflow::Stopclock clock(design.layers, timer);
  return {clock.prefill_cycles(compiled.prompt),
          clock.decode_cycles(compiled.prompt, compiled.generate), design.board.clock};
}

DesignSpeed simulated_speed(const Compiled& compiled, const std::filesystem::path& folder,
                            const ModelOptions& options) {
  const dataflow::Manifest manifest = dataflow::read_manifest(folder);
  const dataflow::CardSettings settings = card_settings(options);
  dataflow::Driver board(folder, manifest, settings);
  const size_t entries = manifest.pages / compiled.searched.design.layers.count();
  for (uint32_t page = 0; page < manifest.pages; ++page)
    board.set_page(page / entries, page % entries, page);

  // The launches do not depend on their results, so a dry run finds how long they all take.
  const dataflow::Timer predict = dataflow::predictor(compiled.searched.design);
  uint64_t total = 0;
  speed_of(compiled, [&](const dataflow::Launch& launch) { return total += predict(launch); });
  uint64_t done = 0;
  return speed_of(compiled, [&](const dataflow::Launch& launch) {
    const uint64_t cycles = board.launch(launch, [&](uint64_t passed) {
      if (settings.on_work) settings.on_work(std::min(done + passed, total - 1), total);
    });
    done += cycles;
    return cycles;
  });
}

}  // namespace

Compiled compile_model(const std::string& model, const ModelOptions& options,
                       const CompileRequest& request, const std::filesystem::path& folder) {
  const plan::Hardware hardware = open_board(request.hardware);
  ModelOptions own = options;
  own.random_weights |= is_bare_config(model);
  ModelFiles files(model, own);
  const Graph graph = dataflow::with_hardware_formats(files.graph(options.quant));
  if (graph.is_encoder()) fail("{} is an encoder. Compile a model that writes text.", model);
  const std::optional<std::string> quant = files.is_gguf() && !own.random_weights
                                               ? options.quant
                                               : options.quant.value_or(default_quantisation);
  Compiled compiled{.model = model,
                    .quant = quant.value_or("as stored"),
                    .has_random_weights = own.random_weights,
                    .watts = hardware.load_power};

  const Stopwatch watch;
  dataflow::Design lowered = dataflow::lower(graph, context_of(graph, options));
  lowered.board = board_of(hardware, request.megahertz);
  settle_workload(compiled, request, lowered.context);
  dataflow::DesignFolder out(folder);
  // The workload is only for the estimate: the same model and context give the same design.
  dataflow::SearchSettings settings = request.search;
  settings.slot = lowered.context / 2;
  compiled.searched = search(lowered, settings);
  const dataflow::Design& design = compiled.searched.design;
  compiled.predicted = speed_of(compiled, dataflow::predictor(design));
  compiled.compile_seconds = watch.seconds();

  out.write(design, graph, *files.weights(graph),
            {.model = model + (own.random_weights ? " with random weights" : ""), .quant = quant},
            request.on_packing);
  if (request.simulates) compiled.simulated = simulated_speed(compiled, out.draft(), options);
  write_file(out.draft() / "report.html", report_of(compiled));
  out.commit();
  return compiled;
}

}  // namespace sluice
