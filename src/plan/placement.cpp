#include "plan/placement.h"

#include <algorithm>

namespace sluice::plan {
namespace {

Assignment assign(const Pipeline& pipeline, const Pair& pair, StepSet on_board) {
  const auto is_there = [&](MemoryStep step) {
    return step != MemoryStep::model && on_board[static_cast<size_t>(step)];
  };
  Cost on_host;
  double board_seconds = 0;
  double board_bytes = 0;
  bool copies_model = false;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    const auto kind = static_cast<MemoryStep>(i);
    const Pipeline::Step& step = pipeline.steps[i];
    if (!is_there(kind)) {
      on_host.add(step.on_host);
      continue;
    }
    // The kernel that scores selects as it goes.
    if (kind != MemoryStep::select || !is_there(MemoryStep::score))
      board_seconds += step.board_seconds;
    board_bytes += step.board_bytes;
    copies_model |= step.runs_model;
  }
  Assignment result{.on_board = on_board,
                    .is_built = on_board.none() || on_board == pipeline.offloaded};
  for (const auto& [from, to, bytes, times] : pipeline.flows) {
    if (is_there(from) == is_there(to)) continue;
    result.transfer_seconds +=
        times * (link_latency + bytes / std::min(pair.host.link, pair.board.link));
  }
  result.seconds = on_host.seconds() + board_seconds + result.transfer_seconds;
  result.joules =
      joules_of(on_host, pair.host) + pair.host.idle_power * (result.seconds - on_host.seconds());
  if (on_board.any()) {
    result.joules += pair.board.load_power * board_seconds +
                     pair.board.idle_power * (result.seconds - board_seconds);
  }
  result.fits =
      pipeline.fits_host && (pipeline.fits_design || (on_board & pipeline.offloaded).none()) &&
      board_bytes + (copies_model ? pipeline.model_bytes : 0) <= pair.board.usable_memory();
  return result;
}

}  // namespace

Placement place(const Pipeline& pipeline, const Pair& pair) {
  Placement placement{.offloaded = pipeline.offloaded};
  for (size_t set = 0; set < size_t{1} << placed_steps; ++set)
    placement.assignments.push_back(assign(pipeline, pair, set));
  return placement;
}

}  // namespace sluice::plan
