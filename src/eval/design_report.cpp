#include "eval/design_report.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "dataflow/emit/resources.h"
#include "dataflow/figures.h"
#include "dataflow/manifest.h"
#include "dataflow/printer.h"
#include "eval/design_drawing.h"
#include "eval/html.h"
#include "plan/units.h"

namespace sluice {
namespace {

using dataflow::Design;
using dataflow::Kernel;
using plan::Resources;

std::string whole(double count) { return with_commas(static_cast<uint64_t>(std::ceil(count))); }

const DesignSpeed& best_known(const Compiled& compiled) {
  return compiled.simulated ? *compiled.simulated : compiled.predicted;
}

double joules_per_token(const Compiled& compiled) {
  return compiled.watts / best_known(compiled).tokens_per_s();
}

// While a token in the middle of the answer is decoded.
struct Load {
  explicit Load(const Compiled& compiled) {
    const Design& design = compiled.searched.design;
    const auto cycles = busy_cycles(design, compiled.prompt + compiled.generate / 2);
    for (size_t id = 0; id < cycles.size(); ++id) {
      shares.push_back(std::min(1.0, cycles[id] / compiled.predicted.token_cycles));
      const Kernel& kernel = design.kernels[id];
      if (kernel.is_mover() || kernel.is_glue()) continue;
      if (design.kernels[bottleneck].is_mover() || cycles[id] > cycles[bottleneck]) bottleneck = id;
    }
  }

  std::vector<double> shares;  // of the time, in which each kernel works
  size_t bottleneck = 0;
};

Json json_of(const DesignSpeed& speed) {
  return {{"ttft_ms", speed.ttft_ms()},
          {"decode_tokens_per_s", speed.tokens_per_s()},
          {"prefill_cycles", std::llround(speed.prefill_cycles)},
          {"token_cycles", std::llround(speed.token_cycles)}};
}

std::vector<std::string> with_resources(std::vector<std::string> row, const Resources* resources) {
  for (const auto& [name, key, member] : plan::resource_kinds)
    row.push_back(resources ? whole(resources->*member) : std::string(name));
  return row;
}

Table kernel_table(const Design& design, const Load& load) {
  Table rows = {with_resources({"Kernel", "Op", "Lanes", "Busy", "Group", "Die"}, nullptr)};
  for (size_t id = 0; id < design.kernels.size(); ++id) {
    const Kernel& kernel = design.kernels[id];
    const Resources resources = resources_of(design, id);
    rows.push_back(with_resources(
        {kernel.name, describe(design, kernel), whole(kernel.lanes),
         fmt::format("{:.1f}%", 100 * load.shares[id]), whole(kernel.group), whole(kernel.die)},
        &resources));
  }
  return rows;
}

Table fifo_table(const Design& design) {
  Table rows = {{"FIFO", "From", "Type", "Bits", "Depth", "In"}};
  for (const Kernel& kernel : design.kernels) {
    for (size_t i = 0; i < kernel.inputs.size(); ++i) {
      const auto& [from, depth, ram] = kernel.inputs[i];
      const dataflow::Itensor type = type_at(design, from);
      rows.push_back({fifo_name(kernel, i), design.kernels[from.kernel].name, to_string(type),
                      whole(type.token_bits()), whole(depth),
                      std::string(depth > 0 ? name_of(ram) : "wires")});
    }
  }
  return rows;
}

std::string search_section(const Compiled& compiled) {
  Table rows = {with_resources({"Tokens/s"}, nullptr)};
  std::vector<html::Point> points;
  for (const dataflow::Candidate& candidate : compiled.searched.pareto) {
    points.push_back({100 * candidate.fullness, compiled.predicted.clock / candidate.cycles});
    rows.push_back(with_resources({plan::rounded(points.back().y)}, &candidate.resources));
  }
  return "<h2>The search</h2><p>Each of these designs is faster, with half of the context filled, "
         "than any smaller one that was tried. The last was chosen.</p>" +
         html::chart("% of the scarcest resource", "Tokens/s", points) + html::table(rows);
}

}  // namespace

std::string title_of(const Compiled& compiled) {
  const Design& design = compiled.searched.design;
  return fmt::format("{} ({}{}, context {}) on the {}", compiled.model,
                     compiled.has_random_weights ? "random weights, " : "", compiled.quant,
                     with_commas(design.context), design.board.name);
}

Table summary_of(const Compiled& compiled) {
  const Design& design = compiled.searched.design;
  const auto figure = [&](const auto& text_of) {
    std::string predicted = text_of(compiled.predicted) + ", predicted";
    if (!compiled.simulated) return predicted;
    return fmt::format("{}, simulated ({})", text_of(*compiled.simulated), predicted);
  };
  const Load load(compiled);
  const auto bytes = intermediate_bytes(design);
  Table rows = {
      {"Workload", fmt::format("a prompt of {} and an answer of {}", with_commas(compiled.prompt),
                               with_commas(compiled.generate))},
      {"Clock",
       fmt::format("{:g} MHz, assumed: no design has run on a board", design.board.clock / 1e6)},
      {"First token",
       figure([](const DesignSpeed& speed) { return plan::duration(speed.ttft_ms() / 1000); })},
      {"Decoding", figure([](const DesignSpeed& speed) {
         return plan::rounded(speed.tokens_per_s()) + " tokens/s";
       })},
      {"Bottleneck",
       fmt::format("{}, busy for {:.0f}% of a token", design.kernels[load.bottleneck].name,
                   100 * load.shares[load.bottleneck])},
      {"Intermediates",
       fmt::format("{} as streams, in place of {} as tensors of {} rows", human_bytes(bytes.fused),
                   human_bytes(bytes.unfused), dataflow::launch_rows)},
      {"DMA buffers", human_bytes(bytes.movers)}};
  if (compiled.watts > 0) {
    rows.push_back(
        {"Energy", fmt::format("{} J a token, predicted at the board's full {:g} W",
                               plan::rounded(joules_per_token(compiled)), compiled.watts)});
  }
  return rows;
}

Table resource_table(const std::vector<Resources>& dies, const Resources& board) {
  const Resources total = std::reduce(dies.begin(), dies.end());
  Table rows = {with_resources({"Predicted"}, nullptr)};
  for (size_t i = 0; dies.size() > 1 && i < dies.size(); ++i)
    rows.push_back(with_resources({fmt::format("Die {}", i)}, &dies[i]));
  rows.push_back(with_resources({"In all"}, &total));
  rows.push_back({"Of the board"});
  for (const auto& [name, key, member] : plan::resource_kinds)
    rows.back().push_back(
        fmt::format("{:.0f}%", 100 * total.*member / std::max(1.0, board.*member)));
  return rows;
}

Table resource_table(const Compiled& compiled) {
  const Design& design = compiled.searched.design;
  return resource_table(resources_by_die(design), design.board.fabric.resources);
}

Json to_json(const Resources& resources) {
  Json json;
  for (const auto& [name, key, member] : plan::resource_kinds)
    json[std::string(key)] = static_cast<uint64_t>(std::ceil(resources.*member));
  return json;
}

std::string design_summary(const Table& summary, const Table& resources) {
  std::string body = fmt::format("<!-- Design format {} --><dl>", dataflow::design_version);
  for (const auto& row : summary)
    body += fmt::format("<dt>{}</dt><dd>{}</dd>", html::escaped(row[0]), html::escaped(row[1]));
  return body + "</dl><h2>Resources</h2>" + html::table(resources);
}

Json to_json(const Compiled& compiled) {
  const Design& design = compiled.searched.design;
  const auto bytes = intermediate_bytes(design);
  const Resources total = resources_of(design);
  Json json = {{"resources", to_json(total)},
               {"fits", total.fits_in(design.board.fabric.resources * dataflow::usable_share)},
               {"ttft_ms", best_known(compiled).ttft_ms()},
               {"decode_tokens_per_s", best_known(compiled).tokens_per_s()},
               {"joules_per_token", compiled.watts > 0 ? Json(joules_per_token(compiled)) : Json()},
               {"predicted", json_of(compiled.predicted)},
               {"simulated", compiled.simulated ? json_of(*compiled.simulated) : Json()},
               {"capacity", to_json(design.board.fabric.resources)},
               {"bottleneck", design.kernels[Load(compiled).bottleneck].name},
               {"intermediate_bytes",
                {{"fused", bytes.fused}, {"unfused", bytes.unfused}, {"movers", bytes.movers}}},
               {"clock_mhz", design.board.clock / 1e6},
               {"context", design.context},
               {"prompt", compiled.prompt},
               {"generate", compiled.generate},
               {"compile_seconds", compiled.compile_seconds},
               {"random_weights", compiled.has_random_weights}};
  for (const Resources& die : resources_by_die(design)) json["dies"].push_back(to_json(die));
  return json;
}

std::string report_of(const Compiled& compiled) {
  const Design& design = compiled.searched.design;
  const Load load(compiled);
  std::string body = design_summary(summary_of(compiled), resource_table(compiled));
  if (design.board.fabric.dies > 1) {
    body += fmt::format("<p>{} bits of streams and memory buses cross a border between dies.</p>",
                        with_commas(crossing_bits(design)));
  }
  body +=
      "<h2>The dataflow graph</h2><p>While a token is decoded: a kernel shows the share of the "
      "time "
      "in which it works, and the bottleneck has a red edge. A stream shows its mean rate, and its "
      "FIFO's depth. Dashed kernels move data to or from external memory.</p>" +
      drawing_of(design, {load.shares, load.bottleneck, compiled.prompt + compiled.generate / 2,
                          compiled.predicted.tokens_per_s()}) +
      search_section(compiled) + "<h2>Kernels</h2>" + html::table(kernel_table(design, load)) +
      "<h2>Streams</h2>" + html::table(fifo_table(design));
  return html::page(title_of(compiled), body);
}

}  // namespace sluice
