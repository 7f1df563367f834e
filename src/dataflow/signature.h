#pragma once

#include "dataflow/design.h"

// What follows from a kernel's op and lanes.
namespace sluice::dataflow {

// A stream from the cache is typed for one slot.
struct Signature {
  std::vector<Itensor> inputs;
  std::vector<Itensor> outputs;
};

Signature signature(const Design& design, const Kernel& kernel);
Itensor type_at(const Design& design, Port output);

// The loops of rtl/kernels/matmul.sv, from the outermost.
struct MatmulLoops {
  MatmulLoops(const Kernel& kernel, const Multiply& op);

  size_t code_words() const { return outer * blocks * inner; }
  size_t words() const;

  size_t outer;
  size_t blocks;
  size_t inner;
  size_t words_a_scale;  // words of codes that follow each word of scales
  size_t word_bytes;
};

// The parameters of rtl/kernels/attention.sv.
struct AttentionLoops {
  AttentionLoops(const Kernel& kernel, const Attend& op);

  size_t heads() const { return kv_heads * group; }

  size_t dims;
  size_t beats;
  size_t kv_heads;  // in a pass
  size_t group;
  size_t passes;
  size_t out_lanes;
};

// Of the block's attention, by which the cache is laid out.
AttentionLoops attention_of(const Design& design);

// A channel serves the lowest first: what a kernel is waiting for comes before what is prefetched,
// and an earlier row, which is further along the block, before a later.
size_t priority_of(const Design& design, KernelId mover);

// On-chip memory, in copies of one shape.
struct Buffer {
  size_t bits = 0;
  size_t depth = 0;
  size_t copies = 1;

  size_t bytes() const { return bits * depth * copies / 8; }
};

// What a kernel keeps between its two halves; empty for most.
Buffer held_by(const Design& design, const Kernel& kernel);

// An input's FIFO. It is empty where a converter's buffer serves in its place.
Buffer fifo_of(const Design& design, const Kernel& consumer, const Input& input);

// The Load or Store whose FIFO this is, if any.
const Kernel* mover_of(const Design& design, const Kernel& consumer, const Input& input);

}  // namespace sluice::dataflow
