#include "api/boards.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cstdlib>

#include "base/machine.h"
#include "base/strings.h"
#include "memory/picking.h"
#include "plan/devices.h"
#include "retrieval/citing.h"

namespace sluice {
namespace {

constexpr unsigned most_stalls = 90;

// These follow from the widths of the sums in rtl/select/.
constexpr size_t most_entry_width = 16384;
constexpr size_t most_vectors = 128;

unsigned chosen_stalls() {
  const char* variable = std::getenv("SLUICE_STALLS");
  const std::string_view given = variable && *variable ? variable : "0";
  unsigned stalls = 0;
  const auto [end, error] = std::from_chars(given.begin(), given.end(), stalls);
  if (error != std::errc() || end != given.end() || stalls > most_stalls)
    fail("SLUICE_STALLS must be a percentage from 0 to {}, not \"{}\".", most_stalls, given);
  return stalls;
}

dataflow::SelectorNeeds picking_needs(const Graph& graph, const std::string& method) {
  for (const Node& node : graph.nodes) {
    const auto* op = std::get_if<Pick>(&node.op);
    if (!op || op->in_prompts != (method == "indexer")) continue;
    const IndexShape& index = graph.layers[node.layer.value()].index.value();
    return {method,
            index.width,
            vector_count(*op, index, graph.nodes[node.inputs[0]].width),
            op->scorer != Pick::Scorer::bound,
            op->scorer == Pick::Scorer::rectified,
            op->budget / index.entry_slots - op->first_kept - op->last_kept};
  }
  fail("No layer of this model takes --memory {}, so there is nothing to offload.", method);
}

}  // namespace

plan::Hardware open_board(const std::string& name) {
  std::vector<std::string> boards = plan::device_names();
  if (std::error_code ignored;
      std::ranges::count(boards, lower_case(plan::without_size(name))) > 0 ||
      std::filesystem::exists(plan::without_size(name), ignored)) {
    plan::Hardware hardware = plan::open_hardware(name);
    if (hardware.fabric) return hardware;
  }
  std::erase_if(boards, [](const auto& device) { return !plan::open_hardware(device).fabric; });
  fail(
      "{} is not an FPGA that Sluice knows. Choose --hardware from {}, or name a JSON file that "
      "has \"fabric\".",
      name, fmt::join(boards, ", "));
}

dataflow::Board board_of(const plan::Hardware& hardware, double megahertz) {
  return {hardware.name, hardware.fabric.value(), hardware.usable_memory(), 1e6 * megahertz};
}

dataflow::CardSettings card_settings(const ModelOptions& options) {
  const std::filesystem::path cache = cache_folder();
  return {.cache = cache.empty() ? cache : cache / "simulators",
          .threads = options.threads.value_or(usable_cores()),
          .stalls = chosen_stalls(),
          .on_note = options.on_note,
          .on_work = options.on_simulation};
}

bool has_selector(MemoryKind kind) {
  using enum MemoryKind;
  return kind == pages || kind == indexer || kind == bm25 || kind == segments;
}

dataflow::SelectorNeeds selector_needs(const Graph& graph, const ModelOptions& options,
                                       const std::optional<plan::SegmentSizes>& segments) {
  if (memory_kind(options.memory) == MemoryKind::bm25) {
    return {.method = options.memory,
            .picks = passages_for(options.budget.value_or(default_passage_budget))};
  }
  if (graph.scores_in_floats())
    fail(
        "A kernel scores 8-bit entries, and at --quant f32 they are floats. Choose another "
        "--quant.");
  const dataflow::SelectorNeeds needs =
      segments ? dataflow::SelectorNeeds{options.memory,
                                         segments->key_width,
                                         1,
                                         true,
                                         false,
                                         std::min(segments->top_k, segments->memories)}
               : picking_needs(graph, options.memory);
  if (needs.width > most_entry_width || needs.vectors > most_vectors) {
    fail(
        "A kernel takes entries of up to {} values and {} queries to each. This model has {} and "
        "{}.",
        with_commas(most_entry_width), most_vectors, with_commas(needs.width), needs.vectors);
  }
  return needs;
}

plan::SearchWork work_of(const Graph& graph, MemoryKind kind,
                         const std::optional<plan::SegmentSizes>& segments, size_t size) {
  return kind == MemoryKind::bm25 ? plan::search_work(size)
         : segments               ? plan::recall_work(*segments, size)
                                  : plan::picking_work(graph, size);
}

}  // namespace sluice
