#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"
#include "eval/html.h"
#include "models/dropping.h"

namespace sluice::cli {
namespace {

using Layer = ruler::Survey::Layer;

// A layer that finds every needle within this much of its mass has a head that looks things up.
constexpr double sure_need = 0.6;

// Later prompts will be harder than the worst of a few.
constexpr double margin = 0.2;

// With fewer needles, some layer finds them all by chance.
constexpr size_t least_samples = 6;

// The first such layer, and the first that is well after it. Nothing if there is none.
std::optional<std::string> suggestion(const std::vector<Layer>& layers) {
  std::vector<size_t> chosen;
  double need = 0.5;
  for (const Layer& layer : layers) {
    if (layer.worst_need > sure_need || chosen.size() == 2 ||
        (!chosen.empty() && layer.layer < chosen[0] + 4))
      continue;
    chosen.push_back(layer.layer);
    need = std::max(need, layer.worst_need);
  }
  if (chosen.empty()) return std::nullopt;
  return fmt::format("--drop-layers {} --keep-mass {:.1f}", fmt::join(chosen, ","), need + margin);
}

}  // namespace

int eval_layers(const Arguments& arguments) {
  check_report(arguments);
  RulerSettings settings = arguments.ruler;
  settings.tasks = {"niah_multikey_1"};
  settings.prose = read_prose(arguments.haystack.value());
  ModelOptions options = arguments.options;
  options.prefill = "sparse";
  Graph graph = ModelFiles(arguments.model, options).graph(options.quant);
  options.drop_layers = full_layers(graph);
  std::erase(options.drop_layers, graph.layers.size() - 1);
  if (options.drop_layers.empty())
    fail("{} has no layer at which tokens can be dropped.", arguments.model);
  graph.drop_layers = options.drop_layers;
  const ruler::Survey survey =
      RulerRun(arguments.model, options, settings).survey([](size_t done, size_t total) {
        show_progress("read", done, total, fmt::format("{} of {} samples", done, total));
      });

  const std::vector<Layer> layers = survey.layers(graph);
  std::optional<std::string> flags;
  std::string advice = "Too few needles could have been dropped to tell. Raise --samples.";
  if (survey.samples() >= least_samples) {
    flags = suggestion(layers);
    advice = flags ? fmt::format("Try {}, and check it with `eval ruler --against dense`.", *flags)
                   : "No layer finds every needle. Keep the defaults, or use dense prefill.";
  }
  Json json = {{"layers", Json::array()}, {"suggestion", flags ? Json(*flags) : Json()}};
  ruler::Table table = {{"Layer", "Usual need", "Worst need", "Blocks kept at the worst"}};
  std::vector<html::Point> points;
  for (const auto& [layer, usual, worst, kept] : layers) {
    json["layers"].push_back(
        {{"layer", layer}, {"usual_need", usual}, {"worst_need", worst}, {"kept", kept}});
    table.push_back({std::to_string(layer), fmt::format("{:.3f}", usual),
                     fmt::format("{:.3f}", worst), fmt::format("{:.0f}%", 100 * kept)});
    points.push_back({static_cast<double>(layer), worst, "", usual});
  }
  if (arguments.json) {
    print_json(json);
  } else {
    print("A need is the least --keep-mass at which a prompt's needle survives the layer.\n\n");
    print_table(table);
    print("\n" + advice + "\n");
  }
  if (arguments.report) {
    write_file(
        *arguments.report,
        html::page("Drop layers of " + arguments.model,
                   "<p>" + html::escaped(advice) + "</p>" +
                       html::chart("Layer", "Least --keep-mass that holds every needle", points) +
                       html::table(table)));
  }
  return 0;
}

}  // namespace sluice::cli
