#pragma once

#include "cuda/kernels/attention.h"

// How attention falls on pages, for sparse prefill, or on slots.
namespace sluice::cuda {

SLUICE_DEVICE float* units_of(const Weigh& task, const Query& query) {
  const Queries& all = task.queries;
  return task.out +
         (size_t{query.number / all.group} * all.cache.heads * all.group + query.head) * task.units;
}

template <Format format>
struct Weighing {
  static constexpr uint32_t most_threads = Queries::warps(format) * warp_lanes;

  SLUICE_DEVICE static void run(const Weigh& task) {
    const uint32_t warp = block_x() * block_warps() + warp_index();
    if (warp / task.segments >= task.queries.tile_count) return;
    const TileOfQueries<format> tile(task.queries, task.queries.tiles[warp / task.segments],
                                     block_y());
    const uint32_t segment = warp % task.segments;
    for (uint32_t page = tile.first_page(segment); page <= tile.last_page(segment); ++page) {
      Strip strips[page_strips];
      float scores[page_strips][8];
      tile.score(page, strips, scores);
      if (task.unit_slots == 1) {
        SLUICE_UNROLL
        for (uint32_t i = 0; i < 8 * page_strips; ++i) {
          const uint32_t slot = page * slots_a_page + i / 8 * strip_slots + place_of(i % 8);
          if (tile.is_real(query_of(i)) && slot < task.units)
            units_of(task, tile.own[query_of(i)])[slot] = scores[i / 8][i % 8];
        }
        continue;
      }
      float tops[] = {-INFINITY, -INFINITY};
      float sums[2];
      tile.weigh(scores, tops, sums);
      SLUICE_UNROLL
      for (uint32_t q = 0; q < 2; ++q) {
        const float total = across(quad_lanes, sums[q], Plus());
        if (tile.is_real(q) && lane_index() % quad_lanes == 0)
          units_of(task, tile.own[q])[page] = tops[q] + logf(total);
      }
    }
  }
};

SLUICE_DEVICE void run(const ShareOut& sharing) {
  const Weigh& task = sharing.weighed;
  const uint32_t group = task.queries.group;
  const Query query(task.queries, block_x() * group + block_y() % group, block_y() / group);
  float* units = units_of(task, query);
  const auto seen = [&](uint32_t i) {
    return i >= query.first / task.unit_slots && i <= query.last / task.unit_slots ? units[i]
                                                                                   : -INFINITY;
  };
  float top = -INFINITY;
  for (uint32_t i = thread_index(); i < task.units; i += block_threads()) top = fmaxf(top, seen(i));
  top = across_block(top, Greatest());
  float total = 0;
  for (uint32_t i = thread_index(); i < task.units; i += block_threads())
    total += units[i] = faded(seen(i), top);
  total = across_block(total, Plus());
  for (uint32_t i = thread_index(); i < task.units; i += block_threads()) units[i] /= total;
}

}  // namespace sluice::cuda
