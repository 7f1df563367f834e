#pragma once

#include "cuda/kernels/rows.h"

// The host never learns which experts were chosen, so a step need not wait for it.
namespace sluice::cuda {

SLUICE_DEVICE void run(const Route& task) {
  const float* scores = task.scores + size_t{task.rows[block_x()]} * task.experts;
  uint32_t* chosen = task.chosen + block_x() * task.active;
  float* weights = task.weights + block_x() * task.active;
  // A float leaves the low bits of its rank free, for the lower of equals to win.
  constexpr uint64_t low_bits = 0xFFFF;
  uint64_t ceiling = UINT64_MAX;
  float top = 0;
  float total = 0;
  for (uint32_t rank = 0; rank < task.active; ++rank) {
    uint64_t best = 0;
    for (uint32_t i = lane_index(); i < task.experts; i += warp_lanes) {
      const uint64_t own = (rank_of(scores[i]) | low_bits) - i;
      if (own < ceiling && own > best) best = own;
    }
    for (uint32_t mask = 1; mask < warp_lanes; mask *= 2) {
      const uint64_t high = exchange_word(best >> 32, mask);
      const uint64_t other = high << 32 | exchange_word(static_cast<uint32_t>(best), mask);
      if (other > best) best = other;
    }
    ceiling = best;
    const auto expert = static_cast<uint32_t>(~best & low_bits);
    if (rank == 0) top = scores[expert];
    total += expf(scores[expert] - top);
    if (lane_index() == 0) chosen[rank] = expert;
  }
  if (!task.renormalises) {
    total = 0;
    for (uint32_t i = lane_index(); i < task.experts; i += warp_lanes)
      total += expf(scores[i] - top);
    total = across(warp_lanes, total, Plus());
  }
  for (uint32_t rank = 0; lane_index() == 0 && rank < task.active; ++rank)
    weights[rank] = expf(scores[chosen[rank]] - top) / total;
}

SLUICE_DEVICE void run(const GroupByExpert& task) {
  SLUICE_SHARED uint32_t blocks_of[GroupByExpert::most_experts];
  const Route& routed = task.routed;
  const uint32_t expert = thread_index();
  for (uint32_t i = expert; i < task.blocks * task.block_rows; i += block_threads()) {
    task.rows[i] = task.place_choices[i] = no_row;
    if (i < task.blocks) task.block_experts[i] = no_row;
  }
  uint32_t count = 0;
  for (uint32_t i = 0; i < task.choices; ++i) count += routed.chosen[i] == expert;
  blocks_of[expert] = (count + task.block_rows - 1) / task.block_rows;
  sync_block();
  uint32_t place = 0;
  for (uint32_t earlier = 0; earlier < expert; ++earlier)
    place += blocks_of[earlier] * task.block_rows;
  for (uint32_t i = 0; count > 0 && i < task.choices; ++i) {
    if (routed.chosen[i] != expert) continue;
    task.block_experts[place / task.block_rows] = expert;
    task.rows[place] = routed.rows[i / routed.active];
    task.place_choices[place++] = i;
  }
}

SLUICE_DEVICE void run(const Mix& task) {
  const uint32_t i = value_index();
  if (i >= task.width) return;
  const uint32_t active = task.routed.active;
  float sum = 0;
  for (size_t choice = block_x() * active; choice < (block_x() + 1) * active; ++choice)
    sum = fmaf(task.results[choice * task.width + i], task.routed.weights[choice], sum);
  task.out[size_t{task.routed.rows[block_x()]} * task.width + i] = sum;
}

}  // namespace sluice::cuda
