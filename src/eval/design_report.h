#pragma once

#include "dataflow/passes/search.h"
#include "formats/json.h"

namespace sluice {

struct DesignSpeed {
  double prefill_cycles = 0;
  double token_cycles = 0;
  double clock = 1;

  double ttft_ms() const { return 1000 * prefill_cycles / clock; }
  double tokens_per_s() const { return clock / token_cycles; }
};

// A design, and its speed on one workload.
struct Compiled {
  std::string model;
  std::string quant;
  bool has_random_weights = false;
  double watts = 0;  // zero if the board's are not known
  dataflow::Searched searched;
  size_t prompt = 0;
  size_t generate = 0;
  DesignSpeed predicted;
  std::optional<DesignSpeed> simulated;
  double compile_seconds = 0;  // without reading and packing the weights
};

using Table = std::vector<std::vector<std::string>>;

std::string title_of(const Compiled& compiled);
Table summary_of(const Compiled& compiled);
Table resource_table(const Compiled& compiled);
Json to_json(const Compiled& compiled);
std::string report_of(const Compiled& compiled);

// For any kind of design.
Table resource_table(const std::vector<plan::Resources>& dies, const plan::Resources& board);
Json to_json(const plan::Resources& resources);
std::string design_summary(const Table& summary, const Table& resources);

}  // namespace sluice
