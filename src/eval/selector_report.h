#pragma once

#include "dataflow/selector/shape.h"
#include "eval/design_report.h"

namespace sluice {

// A selector, and the cycles of one launch on a memory of `size` tokens or passages.
struct CompiledSelector {
  std::string model;
  dataflow::Board board;
  dataflow::SelectorShape shape;
  plan::Resources resources;
  size_t size = 0;
  plan::SearchWork work;
  double predicted_cycles = 0;
  std::optional<uint64_t> simulated_cycles;
};

std::string title_of(const CompiledSelector& compiled);
Table summary_of(const CompiledSelector& compiled);
Table resource_table(const CompiledSelector& compiled);
Json to_json(const CompiledSelector& compiled);
std::string report_of(const CompiledSelector& compiled);

}  // namespace sluice
