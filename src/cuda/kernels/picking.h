#pragma once

#include "cuda/kernels/cache_page.h"
#include "memory/entry_codes.h"

// The first three steps of `pages`. From the same keys and queries they pick what the CPU does.
namespace sluice::cuda {

// Of a rank, since a score has 31 significant bits at most.
constexpr int unused_bits = 16;

SLUICE_DEVICE void run(const Bound& task) {
  const CacheView& cache = task.index.cache;
  const CachedRow row = task.rows[block_x()];
  if ((row.slot + 1) % strip_slots != 0) return;
  const uint32_t page = row.page_of(row.slot);
  const uint32_t strip = row.slot % slots_a_page / strip_slots;
  const std::byte* keys = cache.page(page) + cache.side_offset(block_y(), Side::keys);
  const uint32_t i = thread_index();
  const bool exists = i < 2 * cache.dim;
  float bound = exists ? -INFINITY : 0;
  for (uint32_t slot = 0; exists && slot < strip_slots; ++slot) {
    const float key =
        cached_value(cache, keys, Side::keys, strip * strip_slots + slot, i % cache.dim);
    bound = fmaxf(bound, i < cache.dim ? -key : key);
  }
  std::byte* entry = task.index.entry(page, block_y(), strip);
  if (task.index.in_floats) {
    if (exists) reinterpret_cast<float*>(entry)[i] = bound;
    return;
  }
  const float step = entry_step(across_block(entry_magnitude(bound), Greatest()));
  if (exists) reinterpret_cast<int8_t*>(entry)[i] = entry_code(bound, step, Rounding::up);
  if (i == 0) *task.index.step(page, block_y(), strip) = step;
}

SLUICE_DEVICE void run(const Score& task) {
  SLUICE_SHARED Pack<int, 4> codes[Score::most_query_bytes / 16];
  const IndexView& index = task.index;
  const uint32_t dim = index.cache.dim;
  const CachedRow row = task.rows[block_z()];
  const float* queries =
      task.queries + (size_t{row.row} * index.cache.heads + block_y()) * task.group * dim;
  // A negative value meets the least key, and a positive one the greatest.
  const auto value = [&](uint32_t member, uint32_t i) {
    const float given = i < 2 * dim ? queries[member * dim + i % dim] : 0;
    return fmaxf(i < dim ? -given : given, 0);
  };
  if (!index.in_floats) {
    float top = 0;
    for (uint32_t i = thread_index(); i < task.group * dim; i += block_threads())
      top = fmaxf(top, entry_magnitude(queries[i]));
    const float step = entry_step(across_block(top, Greatest()));
    for (uint32_t i = thread_index(); i < task.group * index.entry_bytes / 4;
         i += block_threads()) {
      const uint32_t member = 4 * i / index.entry_bytes;
      int word = 0;
      for (uint32_t b = 0; b < 4; ++b)
        word |= entry_code(value(member, 4 * i % index.entry_bytes + b), step, Rounding::nearest)
                << 8 * b;
      codes[i / 4].at[i % 4] = word;
    }
    sync_block();
  }
  const uint32_t number = block_x() * block_threads() + thread_index();
  if (number >= task.open_entries(row)) return;
  const uint32_t strip = task.first_kept + number;
  const uint32_t page = row.page_of(strip * strip_slots);
  const std::byte* entry = index.entry(page, block_y(), strip);
  float best = -INFINITY;
  for (uint32_t member = 0; member < task.group; ++member) {
    float product = 0;
    if (index.in_floats) {
      for (uint32_t i = 0; i < 2 * dim; ++i)
        product = fmaf(value(member, i), load<float>(entry + 4 * i), product);
    } else {
      int sum = 0;
      for (uint32_t i = 0; i < index.entry_bytes / 16; ++i) {
        const auto stored = load<Pack<int, 4>>(entry + 16 * i);
        const auto query = codes[member * index.entry_bytes / 16 + i];
        SLUICE_UNROLL
        for (uint32_t w = 0; w < 4; ++w) sum = dot_bytes(stored.at[w], query.at[w], sum);
      }
      product = static_cast<float>(sum);
    }
    best = fmaxf(best, product);
  }
  const double step = index.in_floats ? 1 : *index.step(page, block_y(), strip);
  task.ranks_of(block_z(), block_y())[number] = rank_of(best * step);
}

// Finds the rank of the last pick, a byte at a time. Leaves in `wanted` how many of that rank fit.
SLUICE_DEVICE uint64_t lowest_pick(const uint64_t* ranks, uint32_t count, uint32_t& wanted) {
  SLUICE_SHARED uint32_t counts[Select::threads];
  SLUICE_SHARED uint32_t found[2];
  uint64_t lowest = 0;
  for (int shift = 56; shift >= unused_bits; shift -= 8) {
    counts[thread_index()] = 0;
    sync_block();
    for (uint32_t i = thread_index(); i < count; i += Select::threads) {
      if (ranks[i] >> shift >> 8 == lowest) count_up(counts[ranks[i] >> shift & 0xFF]);
    }
    sync_block();
    uint32_t above = 0;
    for (uint32_t digit = thread_index() + 1; digit < Select::threads; ++digit)
      above += counts[digit];
    if (above < wanted && above + counts[thread_index()] >= wanted) {
      found[0] = thread_index();
      found[1] = above;
    }
    sync_block();
    lowest = lowest << 8 | found[0];
    wanted -= found[1];
  }
  return lowest;
}

SLUICE_DEVICE void run(const Select& task) {
  SLUICE_SHARED uint32_t better[Select::threads];
  SLUICE_SHARED uint32_t equal[Select::threads];
  const Score& scored = task.scored;
  const CachedRow row = scored.rows[block_x()];
  const uint64_t* ranks = scored.ranks_of(block_x(), block_y());
  const uint32_t count = scored.open_entries(row);
  uint32_t ties_wanted = task.picked - scored.first_kept - scored.last_kept;
  const uint64_t lowest = lowest_pick(ranks, count, ties_wanted);

  // Each thread takes a run of entries, so that the picks come out rising.
  const uint32_t own = thread_index();
  const uint32_t each = (count + Select::threads - 1) / Select::threads;
  const uint32_t end = least(count, (own + 1) * each);
  better[own] = equal[own] = 0;
  for (uint32_t i = own * each; i < end; ++i) {
    better[own] += ranks[i] >> unused_bits > lowest;
    equal[own] += ranks[i] >> unused_bits == lowest;
  }
  sync_block();
  uint32_t at = scored.first_kept;
  uint32_t ties = 0;
  for (uint32_t earlier = 0; earlier < own; ++earlier) {
    at += better[earlier];
    ties += equal[earlier];
  }
  at += least(ties, ties_wanted);
  uint32_t* picks = row.picks + block_y() * task.picked;
  for (uint32_t i = own * each; i < end; ++i) {
    if (ranks[i] >> unused_bits > lowest ||
        (ranks[i] >> unused_bits == lowest && ties++ < ties_wanted))
      picks[at++] = scored.first_kept + i;
  }
  if (own < scored.first_kept) picks[own] = own;
  if (own < scored.last_kept)
    picks[task.picked - scored.last_kept + own] = scored.first_kept + count + own;
}

}  // namespace sluice::cuda
