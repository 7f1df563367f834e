#pragma once

#include "cuda/kernels/cache_page.h"

// A warp attends with 16 queries, a page at a time. A query's result does not depend on the others
// in its tile, and pages and segments are counted from the first slot, so a prompt's rows get the
// bits that decoding would give them. What a row has picked counts as a shorter sequence.
namespace sluice::cuda {

// The weight of a score, or of a state, once `top` has the weight 1.
SLUICE_DEVICE float faded(float score, float top) {
  return score == -INFINITY ? 0 : expf(score - top);
}

// Joins the states of an earlier and a later run of slots. An empty one changes nothing.
struct Merger {
  SLUICE_DEVICE Merger(float earlier_top, float later_top)
      : top(fmaxf(earlier_top, later_top)),
        earlier_share(faded(earlier_top, top)),
        later_share(faded(later_top, top)) {}

  SLUICE_DEVICE float operator()(float earlier, float later) const {
    return fmaf(later, later_share, earlier * earlier_share);
  }

  float top;
  float earlier_share;
  float later_share;
};

// One query under a KV head.
struct Query {
  SLUICE_DEVICE Query(const Queries& all, uint32_t index, uint32_t kv_head)
      : number(index), head(kv_head * all.group + index % all.group) {
    const CachedRow& row = all.rows[index / all.group];
    offset = (size_t{row.row} * all.cache.heads * all.group + head) * all.cache.dim;
    first = row.slot >= all.window ? row.slot + 1 - all.window : 0;
    last = row.picks ? (all.picked - 1) * strip_slots + row.slot % strip_slots : row.slot;
  }

  uint32_t number;
  uint32_t head;
  size_t offset;   // of its values, and of its output
  uint32_t first;  // the slots that it sees
  uint32_t last;
};

// Of a lane's eight elements of a product, those with i / 2 % 2 == 1 belong to its second query.
SLUICE_DEVICE uint32_t query_of(uint32_t element) { return element / 2 % 2; }
SLUICE_DEVICE uint32_t place_of(uint32_t element) {
  return element / 4 * 8 + lane_index() % quad_lanes * 2 + element % 2;
}

template <Format format>
class TileOfQueries {
 public:
  // A lane past the tile's end repeats its last query.
  SLUICE_DEVICE TileOfQueries(const Queries& all, QueryTile tile, uint32_t kv_head)
      : own{{all, tile.first + least(lane_index() / 4, tile.count - 1), kv_head},
            {all, tile.first + least(lane_index() / 4 + 8, tile.count - 1), kv_head}},
        first(Query(all, tile.first, kv_head).first),
        last(Query(all, tile.first + tile.count - 1, kv_head).last),
        all_(all),
        row_(all.rows[tile.first / all.group]),
        count_(tile.count),
        kv_head_(kv_head) {
    for (uint32_t step = 0; step < all.cache.steps; ++step) {
      float values[8];
      SLUICE_UNROLL
      for (uint32_t i = 0; i < 8; ++i) {
        const uint32_t index = step * step_dims + place_of(i);
        values[i] = index < all.cache.dim ? all.values[own[query_of(i)].offset + index] : 0;
      }
      held(step) = operand_of<format>(values);
    }
  }

  SLUICE_DEVICE bool is_real(uint32_t query) const { return lane_index() / 4 + 8 * query < count_; }

  // A slot that a query does not see scores minus infinity.
  SLUICE_DEVICE void score(uint32_t page, Strip* strips, float (*scores)[8]) const {
    SLUICE_UNROLL
    for (uint32_t s = 0; s < page_strips; ++s) {
      strips[s] = strip_at(page * slots_a_page + s * strip_slots);
      SLUICE_UNROLL
      for (uint32_t i = 0; i < 8; ++i) scores[s][i] = 0;
    }
    SLUICE_PRAGMA(unroll 2)
    for (uint32_t step = 0; step < all_.cache.steps; ++step) {
      const Operand<format> queries = held(step);
      SLUICE_UNROLL
      for (uint32_t s = 0; s < page_strips; ++s) {
        multiply_operands<format>(queries, strips[s].step<format, Side::keys>(all_.cache, step),
                                  scores[s]);
      }
    }
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * page_strips; ++i) {
      const uint32_t slot = page * slots_a_page + i / 8 * strip_slots + place_of(i % 8);
      const Query& query = own[query_of(i)];
      float& score = scores[i / 8][i % 8];
      score = slot >= query.first && slot <= query.last ? score * all_.scale : -INFINITY;
    }
  }

  // Raises each query's top to that of its scores, turns them into weights, and returns in `sums`
  // those of this lane.
  SLUICE_DEVICE static void weigh(float (*scores)[8], float* tops, float* sums) {
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * page_strips; ++i)
      tops[query_of(i)] = fmaxf(tops[query_of(i)], scores[i / 8][i % 8]);
    SLUICE_UNROLL
    for (uint32_t q = 0; q < 2; ++q) {
      tops[q] = across(quad_lanes, tops[q], Greatest());
      sums[q] = 0;
    }
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * page_strips; ++i)
      sums[query_of(i)] += scores[i / 8][i % 8] = faded(scores[i / 8][i % 8], tops[query_of(i)]);
  }

  // The pages of a segment that the tile sees.
  SLUICE_DEVICE uint32_t first_page(uint32_t segment) const {
    return (first > segment * segment_slots ? first : segment * segment_slots) / slots_a_page;
  }
  SLUICE_DEVICE uint32_t last_page(uint32_t segment) const {
    return least(last, (segment + 1) * segment_slots - 1) / slots_a_page;
  }

  const Query own[2];
  const uint32_t first;
  const uint32_t last;

 private:
  // Each lane reads back only what it wrote.
  SLUICE_DEVICE static Operand<format>& held(uint32_t step) {
    SLUICE_SHARED Operand<format> operands[most_head_dim / step_dims]
                                          [Queries::warps(format) * warp_lanes];
    return operands[step][thread_index()];
  }

  SLUICE_DEVICE Strip strip_at(uint32_t slot) const {
    uint32_t strip = least(slot, last) / strip_slots;
    if (row_.picks) strip = row_.picks[kv_head_ * all_.picked + strip];
    const CacheView& cache = all_.cache;
    return {cache.page(row_.page_of(strip * strip_slots)) + cache.side_offset(kv_head_, Side::keys),
            strip % page_strips, slot > last ? 0 : last + 1 - slot};
  }

  const Queries& all_;
  const CachedRow row_;
  const uint32_t count_;
  const uint32_t kv_head_;
};

// A lane's part in the softmax of its two queries, over a slice of the dimensions.
struct SoftmaxState {
  float tops[2] = {-INFINITY, -INFINITY};
  float totals[2] = {};
  float values[slice_steps][8] = {};
};

SLUICE_DEVICE float* state_of(const Attend& task, uint32_t query, uint32_t kv_head, uint32_t span) {
  return task.states + ((size_t{query} * task.queries.cache.heads + kv_head) * task.spans + span) *
                           task.state_floats();
}

template <Format format>
struct Attending {
  static constexpr uint32_t most_threads = Queries::warps(format) * warp_lanes;

  SLUICE_DEVICE static void attend(const CacheView& cache, const TileOfQueries<format>& tile,
                                   uint32_t segment, SoftmaxState& state) {
    for (uint32_t page = tile.first_page(segment); page <= tile.last_page(segment); ++page) {
      Strip strips[page_strips];
      float scores[page_strips][8];
      tile.score(page, strips, scores);
      float fades[] = {state.tops[0], state.tops[1]};
      float sums[2];
      tile.weigh(scores, state.tops, sums);
      SLUICE_UNROLL
      for (uint32_t q = 0; q < 2; ++q) {
        fades[q] = faded(fades[q], state.tops[q]);
        state.totals[q] = fmaf(state.totals[q], fades[q], sums[q]);
      }
      Operand<format> weights[page_strips];
      SLUICE_UNROLL
      for (uint32_t s = 0; s < page_strips; ++s) weights[s] = operand_of<format>(scores[s]);
      SLUICE_UNROLL
      for (uint32_t d = 0; d < slice_steps; ++d) {
        const uint32_t step = block_z() * slice_steps + d;
        if (step >= cache.steps) continue;
        SLUICE_UNROLL
        for (uint32_t i = 0; i < 8; ++i) state.values[d][i] *= fades[query_of(i)];
        SLUICE_UNROLL
        for (uint32_t s = 0; s < page_strips; ++s) {
          multiply_operands<format>(weights[s], strips[s].step<format, Side::values>(cache, step),
                                    state.values[d]);
        }
      }
    }
    SLUICE_UNROLL
    for (float& total : state.totals) total = across(quad_lanes, total, Plus());
  }

  SLUICE_DEVICE static void merge(SoftmaxState& state, const SoftmaxState& later) {
    const Merger mergers[] = {{state.tops[0], later.tops[0]}, {state.tops[1], later.tops[1]}};
    SLUICE_UNROLL
    for (uint32_t q = 0; q < 2; ++q) {
      state.tops[q] = mergers[q].top;
      state.totals[q] = mergers[q](state.totals[q], later.totals[q]);
    }
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * slice_steps; ++i) {
      float& value = state.values[i / 8][i % 8];
      value = mergers[query_of(i)](value, later.values[i / 8][i % 8]);
    }
  }

  SLUICE_DEVICE static void run(const Attend& task) {
    const CacheView& cache = task.queries.cache;
    const uint32_t warp = block_x() * block_warps() + warp_index();
    if (warp / task.spans >= task.queries.tile_count) return;
    const TileOfQueries<format> tile(task.queries, task.queries.tiles[warp / task.spans],
                                     block_y());
    const uint32_t span = warp % task.spans;
    const uint32_t first = tile.first / segment_slots + span;
    SoftmaxState state;
    for (uint32_t i = first; i <= (task.states ? first : tile.last / segment_slots); ++i) {
      SoftmaxState later;
      attend(cache, tile, i, later);
      merge(state, later);
    }
    SLUICE_UNROLL
    for (uint32_t i = 0; i < 8 * slice_steps; ++i) {
      const uint32_t q = query_of(i);
      const uint32_t index = (block_z() * slice_steps + i / 8) * step_dims + place_of(i % 8);
      if (!tile.is_real(q) || index >= cache.dim) continue;
      if (!task.states) {
        task.out[tile.own[q].offset + index] = state.values[i / 8][i % 8] / state.totals[q];
        continue;
      }
      float* kept = state_of(task, tile.own[q].number, block_y(), span);
      kept[index] = state.values[i / 8][i % 8];
      if (index > 0) continue;
      kept[task.state_floats() - 2] = state.tops[q];
      kept[task.state_floats() - 1] = state.totals[q];
    }
  }
};

SLUICE_DEVICE void run(const MergeStates& merging) {
  const Attend& task = merging.attended;
  if (thread_index() >= task.queries.cache.dim) return;
  float top = -INFINITY;
  float total = 0;
  float value = 0;
  for (uint32_t span = 0; span < task.spans; ++span) {
    const float* state = state_of(task, block_x(), block_y(), span);
    const Merger merger(top, state[task.state_floats() - 2]);
    top = merger.top;
    total = merger(total, state[task.state_floats() - 1]);
    value = merger(value, state[thread_index()]);
  }
  task.out[Query(task.queries, block_x(), block_y()).offset + thread_index()] = value / total;
}

}  // namespace sluice::cuda
