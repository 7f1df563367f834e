#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/activation.h"
#include "tensor/format.h"

// What an instruction set provides. This header has data and declarations only: an inline function
// compiled in a wide instruction set could be handed by the linker to callers on any processor.
namespace sluice::cpu {

// Vectors have 16 logical lanes on every instruction set, and a lane is always an output.
constexpr size_t lanes = 16;

// A product of up to `streamed_rows` rows waits for memory. If they are one tile, it reads so many
// panels at once.
constexpr size_t streamed_rows = 8;
constexpr size_t memory_streams = 2;

// How an instruction set multiplies weights of eight bits: unsigned as they are packed, with their
// sign, or spread to 16 bits.
enum class ByteCodes : uint8_t { as_packed, with_sign, widened };

// A packed matrix (see packing.h) times rows that Kernels::prepare_row has laid out for its format.
struct Product {
  const std::byte* panels = nullptr;
  size_t panel_bytes = 0;
  Format format = Format::f32;
  const float* bias = nullptr;
  const std::byte* input = nullptr;
};

// out = residual + activation(gate) * main, where the residual and the gate are optional.
struct Matmul {
  Product main;
  Product gate;
  Activation activation = Activation::silu;
  float limit = 0;  // if it is not zero, these two are an Experts::Clamping
  float slope = 0;
  size_t rows = 0;
  size_t columns = 0;
  size_t outputs = 0;
  const float* const* residual = nullptr;  // a pointer for each row
  float* const* out = nullptr;
};

constexpr size_t cache_page_slots = 64;
constexpr size_t segment_pages = 4;
constexpr size_t segment_slots = segment_pages * cache_page_slots;

// One head in a page: its keys in strips of 16 slots, then its values in strips of 16 dimensions.
// A strip is a run of vectors, so lanes are slots for the scores and dimensions for the result.
struct HeadLayout {
  Format format;
  size_t dim;
  size_t padded_dim;
  size_t values_offset;
};

// A query sees the slots [begin, end) of the sequence. Its `state` has padded_dim + lanes floats,
// all zero at first: the weighted sum of values, then the top score and the sum of weights.
struct Query {
  const float* vector;
  size_t begin;
  size_t end;
  float* state;
};

// One head's pages from `first_slot` on; those that no query sees may be null.
struct Segment {
  const std::byte* pages[segment_pages];
  size_t first_slot;
};

// The 16 slots that are strip `index` of one head in a page.
struct Strip {
  const std::byte* head;
  size_t index;
};

// A segment of strips from anywhere, of which queries see the first `slots`. Any strips beyond
// those repeat the last.
struct PickedSegment {
  Strip strips[segment_slots / lanes];
  size_t slots;
};

// How a query's attention falls on one segment: each page's sum of exp(score - top).
struct SegmentWeights {
  float pages[segment_pages];
  float top;
};

// One row's part in one piece of a delta rule's state, which is a matrix of key_dim rows in strips
// of 16 columns.
struct DeltaRow {
  const float* query;
  const float* key;
  const float* value;
  float decay;
  float strength;
  float* out;
};

// Vectors of 8-bit codes side by side, whose width is a multiple of 64.
struct Codes {
  const std::byte* bytes;
  size_t count;
};

struct Kernels {
  size_t (*prepared_bytes)(Format weights, size_t rows, size_t columns);
  void (*prepare_row)(Format weights, const float* x, size_t columns, size_t row, size_t rows,
                      std::byte* prepared);
  // `sums` is scratch space of 2 * memory_streams * rows * lanes floats.
  void (*matmul)(const Matmul& job, size_t first_panel, size_t end_panel, float* sums);

  void (*store_kv)(const HeadLayout& layout, const float* key, const float* value, size_t slot,
                   std::byte* head);
  void (*load_kv)(const HeadLayout& layout, const std::byte* head, size_t slot, float* key,
                  float* value);
  // Merges the segment into each query's state. Queries come in order of `begin` and of `end`, and
  // each sees some of the segment.
  void (*attend)(const HeadLayout& layout, const Segment& segment, float scale,
                 const Query* queries, size_t count);
  // The same arithmetic, for queries that lie side by side, as do their states.
  void (*attend_picked)(const HeadLayout& layout, const PickedSegment& segment, float scale,
                        const float* queries, size_t count, float* states);
  void (*merge_states)(const HeadLayout& layout, const float* later, float* state);
  // `sink` is the score of one more slot, whose value is zero, or minus infinity.
  void (*finish_state)(const HeadLayout& layout, const float* state, float sink, float* out);
  // As `attend`, but it only sets weights[i] for query i, which must see the segment's first slot.
  void (*weigh)(const HeadLayout& layout, const Segment& segment, float scale, const Query* queries,
                size_t count, SegmentWeights* weights);

  // For a strip of 16 slots, as BoundKeys says.
  void (*bound_keys)(const HeadLayout& layout, const std::byte* head, size_t strip, float* bounds);
  // One product for each slot of a page.
  void (*key_products)(const HeadLayout& layout, const std::byte* head, const float* query,
                       float* products);
  void (*copy_slot)(const HeadLayout& layout, const std::byte* from, size_t from_slot,
                    std::byte* to, size_t to_slot);
  // products[e * queries.count + q], of signed entries and queries from 0 to 127. It fetches as
  // many entries from `next` meanwhile.
  void (*score_codes)(Codes entries, Codes queries, size_t width, const std::byte* next,
                      double* products);
  // For each entry, the greatest of those products times its step.
  void (*score_bounds)(Codes entries, const float* steps, Codes queries, size_t width,
                       const std::byte* next, double* scores);

  // `rows` has `taps` rows, the oldest first; `weights` is packed.
  void (*convolve)(const float* const* rows, const float* weights, size_t taps, size_t count,
                   float* out);
  void (*delta_rule)(float* state, size_t key_dim, size_t columns, const DeltaRow* rows,
                     size_t count);

  float (*dot)(const float* a, const float* b, size_t count);
  void (*add)(const float* a, const float* b, size_t count, float* out);
  void (*scale)(const float* x, float factor, size_t count, float* out);
  // sums += factor * x
  void (*add_scaled)(const float* x, float factor, size_t count, float* sums);
  // activation(x), times `factors` unless that is null.
  void (*activate)(Activation activation, const float* x, const float* factors, size_t count,
                   float* out);
  void (*rms_norm)(const float* x, const float* weight, float offset, float epsilon, size_t count,
                   float* out);
  void (*layer_norm)(const float* x, const float* weight, const float* bias, float epsilon,
                     size_t count, float* out);
  // `turns` has `half` cosines and then as many sines.
  void (*rope)(const float* head, const float* turns, size_t half, float* out);

  // For measuring the machine's limits. The first two repeat the innermost loop of a product on
  // data in the first-level cache, and return the multiplications and additions done.
  double (*float_loop)(size_t repeats);
  double (*integer_loop)(Format weights, size_t repeats);
  int32_t (*read_loop)(const std::byte* bytes, size_t size);
};

namespace scalar {
extern const Kernels kernels;
}
namespace avx2 {
extern const Kernels kernels;
}
namespace avx_vnni {
extern const Kernels kernels;
}
namespace avx512 {
extern const Kernels kernels;
}
namespace neon {
extern const Kernels kernels;
}
namespace neon_dot {
extern const Kernels kernels;
}

}  // namespace sluice::cpu
