#pragma once

#include "cpu/kernels/cache_page.h"

// A query's softmax is taken over one segment at a time, and segments are merged in order. They
// are counted from the sequence's first slot, so neither tiles nor threads change a bit.
namespace sluice::cpu::SLUICE_ISA {

constexpr size_t max_padded_dim = 1024;
constexpr size_t page_strips = cache_page_slots / lanes;

// After the weighted sum in a query's state.
constexpr size_t state_top = 0;
constexpr size_t state_weight = 1;

inline void merge_states(const HeadLayout& layout, const float* later, float* state) {
  const float* theirs = later + layout.padded_dim;
  float* ours = state + layout.padded_dim;
  if (ours[state_weight] == 0) {
    __builtin_memcpy(state, later, (layout.padded_dim + state_weight + 1) * sizeof(float));
    return;
  }
  const bool rises = theirs[state_top] > ours[state_top];
  const float fade = largest(exp(splat(-__builtin_fabsf(theirs[state_top] - ours[state_top]))));
  const float keep = rises ? fade : 1;
  const float take = rises ? 1 : fade;
  map_row(layout.padded_dim, state,
          [&](auto at) { return fma(at(later), splat(take), at(state) * splat(keep)); });
  ours[state_weight] = __builtin_fmaf(theirs[state_weight], take, ours[state_weight] * keep);
  if (rises) ours[state_top] = theirs[state_top];
}

inline void finish_state(const HeadLayout& layout, const float* state, float sink, float* out) {
  const float* notes = state + layout.padded_dim;
  const float sunk =
      sink == -infinity ? 0 : largest(exp(min(splat(80), splat(sink - notes[state_top]))));
  scale_row(state, 1 / (notes[state_weight] + sunk), layout.dim, out);
}

// Slots, counted from the segment's first.
struct Span {
  size_t begin;
  size_t end;
};

template <size_t count>
SLUICE_INLINE void add_weights(float* scores, float scale, float top, Floats& sums) {
  Floats x[count];
  for_each<count>(
      [&](size_t i) { x[i] = fma(load(scores + i * lanes), splat(scale), splat(-top)); });
  exp_each(x);
  for_each<count>([&](size_t i) {
    store(scores + i * lanes, x[i]);
    sums = sums + x[i];
  });
}

// Turns the visible scores into weights, and notes their top and their sum.
inline void softmax(float* scores, Span visible, float scale, float* notes) {
  const size_t begin = visible.begin / lanes * lanes;
  const size_t end = (visible.end + lanes - 1) / lanes * lanes;
  for (size_t i = begin; i < visible.begin; ++i) scores[i] = -infinity;
  for (size_t i = visible.end; i < end; ++i) scores[i] = -infinity;
  Floats tops = splat(-infinity);
  for (size_t i = begin; i < end; i += lanes) tops = max(tops, load(scores + i));
  const float top = largest(tops) * scale;
  Floats sums = splat(0);
  size_t at = begin;
  for (; at + 2 * lanes <= end; at += 2 * lanes) add_weights<2>(scores + at, scale, top, sums);
  if (at < end) add_weights<1>(scores + at, scale, top, sums);
  notes[state_top] = top;
  notes[state_weight] = sum(sums);
}

// A short tile takes two strips at once, to have enough sums in flight.
template <size_t height>
constexpr size_t tile_width = 2 * height <= float_tile_rows ? 2 : 1;

// A short tile is decoding, where the cache comes from memory. Each loop over strips then fetches
// the `next` ones meanwhile.
template <size_t height>
constexpr bool streams = height < float_tile_rows;

template <Format format, size_t height, size_t width>
[[gnu::noinline]] void score_strips(const HeadLayout layout, const std::byte* keys, size_t strip,
                                    const std::byte* next, const float* const* queries,
                                    float* scores) {
  Floats tile[height][width];
  for_tile<height, width>([&](size_t r, size_t c) { tile[r][c] = splat(0); });
  constexpr size_t step = width * lanes * element_bytes<format>;
  accumulate(tile, queries, 0, layout.dim, [&](size_t dim, size_t c) {
    if (streams<height> && c == 0) prefetch<step>(next, dim * step);
    return load_keys<format>(layout, keys, strip + c, dim);
  });
  store_tile(tile, scores, segment_slots);
}

template <Format format, size_t height, size_t width>
[[gnu::noinline]] void weigh_strips(const HeadLayout layout, const Segment& segment, Span slots,
                                    size_t strip, const float* weights, float* states) {
  const size_t stride = layout.padded_dim + lanes;
  Floats tile[height][width];
  load_tile(tile, states + strip * lanes, stride);
  for (size_t page = slots.begin / cache_page_slots; page * cache_page_slots < slots.end; ++page) {
    const size_t first = page * cache_page_slots;
    const std::byte* values = segment.pages[page] + layout.values_offset;
    const float* rows[height];
    for (size_t r = 0; r < height; ++r) rows[r] = weights + r * segment_slots + first;
    constexpr size_t step = width * lanes * element_bytes<format>;
    const bool last = first + cache_page_slots >= slots.end;
    const std::byte* next =
        segment.pages[last ? slots.begin / cache_page_slots : page + 1] + layout.values_offset;
    const size_t next_offset = value_index(0, last ? strip + width : strip) * element_bytes<format>;
    accumulate(tile, rows, most(slots.begin, first) - first,
               least(slots.end - first, cache_page_slots), [&](size_t slot, size_t c) {
                 if (streams<height> && c == 0) prefetch<step>(next, next_offset + slot * step);
                 return load_values<format>(layout, values, slot, strip + c);
               });
  }
  store_tile(tile, states + strip * lanes, stride);
}

template <Format format, size_t height>
void weigh_values(const HeadLayout& layout, const Segment& segment, Span slots,
                  const float* weights, float* states) {
  const size_t strips = layout.padded_dim / lanes;
  for (size_t strip = 0; strip < strips && slots.begin < slots.end; strip += tile_width<height>) {
    with_count<tile_width<height>>(least(tile_width<height>, strips - strip), [&]<size_t width> {
      weigh_strips<format, height, width>(layout, segment, slots, strip, weights, states);
    });
  }
}

template <Format format, size_t height>
SLUICE_INLINE void score_tile(const HeadLayout& layout, const Segment& segment,
                              const Query* queries, Span* visible, float* scores) {
  const float* vectors[height];
  for (size_t r = 0; r < height; ++r) {
    visible[r] = {most(queries[r].begin, segment.first_slot) - segment.first_slot,
                  least(queries[r].end - segment.first_slot, segment_slots)};
    vectors[r] = queries[r].vector;
  }

  // Lanes never mix here, so whatever lies in a strip's unwritten slots is simply masked later.
  constexpr size_t width = tile_width<height>;
  const size_t first = visible[0].begin / (width * lanes) * width;
  const size_t end = (visible[height - 1].end + lanes - 1) / lanes;
  for (size_t strip = first; strip < end; strip += width) {
    const size_t after = strip + width;
    const std::byte* next =
        after < end ? segment.pages[after / page_strips] +
                          key_index(layout, after % page_strips * lanes, 0) * element_bytes<format>
                    : segment.pages[first / page_strips] + layout.values_offset;
    score_strips<format, height, width>(layout, segment.pages[strip / page_strips],
                                        strip % page_strips, next, vectors, scores + strip * lanes);
  }
}

template <Format format, size_t height>
void attend_tile(const HeadLayout& layout, const Segment& segment, float scale,
                 const Query* queries) {
  Span visible[height];
  alignas(vector_bytes) float scores[height * segment_slots];
  score_tile<format, height>(layout, segment, queries, visible, scores);

  const size_t stride = layout.padded_dim + lanes;
  alignas(vector_bytes) float states[height * (max_padded_dim + lanes)];
  for (size_t i = 0; i < height * stride; i += lanes) store(states + i, splat(0));
  for (size_t r = 0; r < height; ++r) {
    softmax(scores + r * segment_slots, visible[r], scale, states + r * stride + layout.padded_dim);
  }

  // The tile shares the slots that all its queries see. Each takes the rest alone, in order.
  const Span shared = {visible[height - 1].begin, most(visible[height - 1].begin, visible[0].end)};
  const auto alone = [&](size_t r, Span slots) {
    weigh_values<format, 1>(layout, segment, slots, scores + r * segment_slots,
                            states + r * stride);
  };
  for (size_t r = 0; r < height; ++r)
    alone(r, {visible[r].begin, least(shared.begin, visible[r].end)});
  weigh_values<format, height>(layout, segment, shared, scores, states);
  for (size_t r = 0; r < height; ++r) {
    alone(r, {shared.end, visible[r].end});
    merge_states(layout, states + r * stride, queries[r].state);
  }
}

inline void attend(const HeadLayout& layout, const Segment& segment, float scale,
                   const Query* queries, size_t count) {
  with_cache_format(layout.format, [&]<Format format> {
    for (size_t first = 0; first < count; first += float_tile_rows) {
      with_count<float_tile_rows>(least(float_tile_rows, count - first), [&]<size_t height> {
        attend_tile<format, height>(layout, segment, scale, queries + first);
      });
    }
  });
}

template <Format format, size_t height>
void weigh_tile(const HeadLayout& layout, const Segment& segment, float scale, const Query* queries,
                SegmentWeights* weights) {
  Span visible[height];
  alignas(vector_bytes) float scores[height * segment_slots];
  score_tile<format, height>(layout, segment, queries, visible, scores);
  for (size_t r = 0; r < height; ++r) {
    float* row = scores + r * segment_slots;
    float notes[2];
    softmax(row, visible[r], scale, notes);
    weights[r].top = notes[state_top];
    for (size_t page = 0; page < segment_pages; ++page) {
      const size_t first = page * cache_page_slots;
      Floats sums = splat(0);
      for (size_t i = first; i < least(first + cache_page_slots, visible[r].end); i += lanes)
        sums = sums + load(row + i);
      weights[r].pages[page] = sum(sums);
    }
  }
}

inline void weigh(const HeadLayout& layout, const Segment& segment, float scale,
                  const Query* queries, size_t count, SegmentWeights* weights) {
  with_cache_format(layout.format, [&]<Format format> {
    size_t i = 0;
    for (; i + float_tile_rows <= count; i += float_tile_rows)
      weigh_tile<format, float_tile_rows>(layout, segment, scale, queries + i, weights + i);
    for (; i < count; ++i) weigh_tile<format, 1>(layout, segment, scale, queries + i, weights + i);
  });
}

}  // namespace sluice::cpu::SLUICE_ISA
