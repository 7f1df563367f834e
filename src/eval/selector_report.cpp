#include "eval/selector_report.h"

#include <nlohmann/json.hpp>

#include "eval/html.h"
#include "plan/units.h"

namespace sluice {
namespace {

uint64_t chip_bytes(const dataflow::SelectorShape& shape) {
  return shape.lanes * shape.chip_tokens * dataflow::token_bytes;
}

}  // namespace

std::string title_of(const CompiledSelector& compiled) {
  return fmt::format("Score and select for --memory {} of {}, on the {}",
                     compiled.shape.needs.method, compiled.model, compiled.board.name);
}

Table summary_of(const CompiledSelector& compiled) {
  const dataflow::SelectorShape& shape = compiled.shape;
  const auto timed = [&](double cycles, std::string_view label) {
    return fmt::format("{} cycles, {} ({})", with_commas(std::llround(cycles)),
                       plan::duration(cycles / compiled.board.clock), label);
  };
  std::string launch = timed(compiled.predicted_cycles, "predicted");
  if (compiled.simulated_cycles)
    launch = timed(*compiled.simulated_cycles, "simulated") + "; " + launch;
  return {{"Clock", fmt::format("{:g} MHz, assumed: no design has run on a board",
                                compiled.board.clock / 1e6)},
          {"Channels", fmt::format("{} of {}", shape.lanes, compiled.board.fabric.channels)},
          {"Index", fmt::format("up to {}, of which the chip keeps the first {}",
                                human_bytes(shape.index_bytes()), human_bytes(chip_bytes(shape)))},
          {"Picks", fmt::format("up to {}", with_commas(shape.kept()))},
          {"Workload", fmt::format("{} {}: {} x {} scores a launch", with_commas(compiled.size),
                                   shape.needs.has_postings() ? "passages" : "tokens",
                                   compiled.work.searches, with_commas(compiled.work.candidates))},
          {"A launch", launch}};
}

Table resource_table(const CompiledSelector& compiled) {
  return resource_table({compiled.resources}, compiled.board.fabric.resources);
}

Json to_json(const CompiledSelector& compiled) {
  const plan::Resources& capacity = compiled.board.fabric.resources;
  return {
      {"resources", to_json(compiled.resources)},
      {"fits", compiled.resources.fits_in(capacity * dataflow::usable_share)},
      {"ttft_ms", nullptr},
      {"decode_tokens_per_s", nullptr},
      {"joules_per_token", nullptr},
      {"predicted", {{"launch_cycles", std::llround(compiled.predicted_cycles)}}},
      {"simulated",
       compiled.simulated_cycles ? Json{{"launch_cycles", *compiled.simulated_cycles}} : Json()},
      {"capacity", to_json(capacity)},
      {"clock_mhz", compiled.board.clock / 1e6},
      {"memory", compiled.shape.needs.method},
      {"channels", compiled.shape.lanes},
      {"picks", compiled.shape.kept()},
      {"index_bytes", compiled.shape.index_bytes()},
      {"chip_bytes", chip_bytes(compiled.shape)},
      {"prompt", compiled.size}};
}

std::string report_of(const CompiledSelector& compiled) {
  return html::page(title_of(compiled),
                    design_summary(summary_of(compiled), resource_table(compiled)));
}

}  // namespace sluice
